"""Our declarations of the drivers' functions and constants, against the vendors' own headers."""

import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from support import ROOT

LINES = [
    (vendor, kind, [field.strip() for field in fields.split(",")])
    for vendor, kind, fields in re.findall(
        r"^WS_(DRIVER|CUDA|HIP)_(FUNCTION|CONSTANT)\((.*?)\)",
        (ROOT / "src/runtime/gpu/driver.def").read_text(),
        re.MULTILINE | re.DOTALL,
    )
]
# AMD's comes with Triton, which comes with PyTorch.
HEADERS = {
    "CUDA": ("nvidia/*/include", "cuda.h"),
    "HIP": ("triton/backends/amd/include", "hip/hip_runtime_api.h"),
}
# Where we keep to an older symbol than the header picks.
PINNED_SYMBOLS = {"cuEventElapsedTime"}
# HIP gives these C++ overloads, among which the type picks the C function.
OVERLOADED = {
    "hipMalloc": "void**, size_t",
    "hipMallocAsync": "void**, size_t, hipStream_t",
    "hipMallocManaged": "void**, size_t, unsigned",
    "hipHostMalloc": "void**, size_t, unsigned",
}


def assertions(wanted):
    for vendor, kind, (_, *fields) in LINES:
        if vendor not in ("DRIVER", wanted):
            continue
        width = 1 if kind == "FUNCTION" else 2
        first = width if vendor == "DRIVER" and wanted == "HIP" else 0
        name, rest = fields[first], fields[width * (2 if vendor == "DRIVER" else 1) :]
        if kind == "CONSTANT":
            yield f"static_assert({name} == {fields[first + 1]});"
            continue
        cast = f"(hipError_t(*)({OVERLOADED[name]}))" if name in OVERLOADED else ""
        yield f"static_assert(Declared<int({', '.join(rest)})>::matches({cast}{name}));"
        if name not in PINNED_SYMBOLS:
            plain = re.sub(r"(_v\d|R0600)$", "", name)
            yield f'static_assert(std::string_view(EXPANDED({plain})) == "{name}");'


def compile_against(vendor, edit=lambda source: source):
    pattern, header = HEADERS[vendor]
    (found,) = Path(sysconfig.get_path("platlib")).glob(f"{pattern}/{header}")
    include = str(found).removesuffix(header)
    source = f"""
        #define __HIP_PLATFORM_AMD__
        #include <{header}>
        #include "same_abi.h"
        #include <string_view>
        #define QUOTED(name) #name
        #define EXPANDED(name) QUOTED(name)
    """
    command = ["g++", "-std=c++20", "-fsyntax-only", "-xc++", "-"]
    return subprocess.run(
        [*command, "-isystem", include, "-I", ROOT / "tests/drivers"],
        input=edit(source + "\n".join(assertions(vendor))),
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("vendor", ["CUDA", "HIP"])
def test_every_declaration_matches(vendor):
    assert len(list(assertions(vendor))) > 80
    result = compile_against(vendor)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("size_t*, size_t*", "int*, size_t*"), ('"cuMemFree_v2"', '"cuMemFree"'), ("== 97", "== 8")],
)
def test_a_wrong_declaration_is_caught(right, wrong):
    result = compile_against("CUDA", lambda source: source.replace(right, wrong))
    assert "static assertion failed" in result.stderr
