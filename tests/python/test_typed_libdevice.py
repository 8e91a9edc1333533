"""`cuda.libdevice`, whose names and types are NVIDIA's."""

import math
import re

import numpy as np
import pytest
import scipy.special as special

import warpsmith as ws
from support import all_pairs, define, elementwise
from warpsmith import cuda

ENTRIES = {x.name: x for x in ws._core.mirrored_table() if x.module == "libdevice"}
NVIDIA_ONLY = [
    name
    for name in ENTRIES
    if re.fullmatch(r"[jy]nf?|(?!(float|double)2u?(int|ll)).*_r[duz]", name)
]

REALS = np.array([-7.5, -2.5, -1, -0.3, 0, 0.49999999999999994, 0.5, 1.5, 2, 100.25])
CHANCES = np.array([1e-300, 1e-30, 1e-8, 0.01, 0.24, 0.3, 0.5, 0.9, 1 - 1e-12])
WORDS = np.array([-(2**31), -70000, -1, 0, 1, 0x3210, 0x7654, 2**23, 2**31 - 1], np.int32)
LONGS = np.array([-(2**63), -(2**40) - 3, -1, 0, 7, 2**32 - 1, 2**63 - 1])


def signed(number, bits=32):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def quotient_bits(x, y):
    return int(math.copysign(abs(round((x - math.remainder(x, y)) / y)) % 8, x * y))


# The call, what it gives for Python numbers, and its arguments.
CASES = [
    ("sinpi(a)", lambda x: special.sindg(180 * x), REALS),
    ("cospi(a)", lambda x: special.cosdg(180 * x), np.delete(REALS, 5)),
    ("erfcinv(a)", special.erfcinv, np.append(CHANCES, [0, 1.9, 2])),
    ("normcdfinv(a)", special.ndtri, CHANCES),
    ("normcdf(a)", special.ndtr, REALS),
    ("rcbrt(a)", lambda x: 1 / np.cbrt(x), CHANCES),
    ("round(a)", lambda x: math.trunc(x) + math.copysign(abs(x) % 1 >= 0.5, x), REALS),
    ("logb(a)", lambda x: math.frexp(x)[1] - 1, CHANCES),
    ("fdim(a, b)", lambda x, y: max(x - y, 0), REALS, REALS),
    ("powi(a, b)", pow, REALS[:4], np.array([-3, 0, 4])),
    ("remquo(a, b)[1]", quotient_bits, REALS, np.array([-1.25, 0.25, 3])),
    ("modf(a)[0]", lambda x: math.modf(x)[0], REALS),
    ("saturatef(a)", lambda x: min(max(np.float32(x), 0), 1), REALS),
    ("double2int_rd(a)", math.floor, REALS),
    ("double2uint_ru(a)", lambda x: max(math.ceil(x), 0), REALS),
    ("double2ll_rn(a)", round, REALS),
    ("uint2double_rn(a)", lambda x: x % 2**32, WORDS),
    ("float2half_rn(a)", lambda x: np.float16(x).view(np.int16), REALS),
    ("double2hiint(a)", lambda x: np.float64(x).view(np.int64) >> 32, REALS),
    ("ffs(a)", lambda x: (x & -x).bit_length(), WORDS),
    ("umin(a, b)", lambda x, y: signed(min(x % 2**32, y % 2**32)), WORDS, WORDS),
    ("rhadd(a, b)", lambda x, y: (x + y + 1) >> 1, WORDS, WORDS),
    ("uhadd(a, b)", lambda x, y: signed((x % 2**32 + y % 2**32) >> 1), WORDS, WORDS),
    ("mul24(a, b)", lambda x, y: signed(signed(x, 24) * signed(y, 24)), WORDS, WORDS),
    ("umulhi(a, b)", lambda x, y: signed(x % 2**32 * (y % 2**32) >> 32), WORDS, WORDS),
    ("mul64hi(a, b)", lambda x, y: x * y >> 64, LONGS, LONGS),
    ("umul64hi(a, b)", lambda x, y: signed(x % 2**64 * (y % 2**64) >> 64, 64), LONGS, LONGS),
    ("sad(a, b, 1)", lambda x, y: signed(abs(x - y) + 1), WORDS, WORDS),
    ("byte_perm(a, b, 0x5410)", lambda x, y: signed(x & 0xFFFF | y << 16), WORDS, WORDS),
]


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_values(device, case):
    call, model, *arrays = case
    arrays = all_pairs(*arrays) if len(arrays) == 2 else arrays
    expected = np.array([model(*row) for row in zip(*(a.tolist() for a in arrays), strict=True)])
    found = elementwise(cuda.jit, f"ws.cuda.libdevice.{call}", expected.dtype, *arrays)
    if expected.dtype.kind == "i":
        np.testing.assert_array_equal(found, expected)
    np.testing.assert_allclose(found, expected, rtol=2e-14)


def kernel_calling(names):
    lines = ["def kernel(a):"]
    for name in names:
        results = (
            "a[1], a[-1]" if re.search("sincos|frexp|^modf|remquo", name) else f"a[{len(lines)}]"
        )
        arguments = ", ".join(["a[0]"] * len(ENTRIES[name].parameters))
        lines.append(f"    {results} = ws.cuda.libdevice.{name}({arguments})")
    return cuda.jit(define("\n".join(lines)))


def test_every_function_compiles_where_it_exists(build):
    assert len(ENTRIES) == 317
    portable = kernel_calling(name for name in ENTRIES if name not in NVIDIA_ONLY)
    assert all(build(portable, (np.zeros(1),), target).binary for target in ("cpu", "gfx942"))
    assert "add.rz.f32" in build(kernel_calling(ENTRIES), (np.zeros(1),)).asm


@pytest.mark.parametrize("target", ["cpu", "gfx942"])
def test_the_rest_is_refused_by_name(target):
    for name in NVIDIA_ONLY:
        with pytest.raises(
            ws.CompileError,
            match=f"(?s)libdevice.{name} exists only on NVIDIA, not on {target}.*line 2",
        ):
            ws.compile(kernel_calling([name]), (np.zeros(1),), target)


def test_rounded_operations_are_never_fused(device):
    a = np.array([1 + 2**-12], "f")
    assert (
        elementwise(cuda.jit, "ws.cuda.libdevice.fmul_rn(a, a) - np.float32(1)", "f", a)
        == a * a - 1
    )
