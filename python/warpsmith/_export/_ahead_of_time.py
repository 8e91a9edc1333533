"""`python -m warpsmith compile`: from a file of kernels to an object file and a C++ header."""

import contextlib
import importlib.util
import os
import re
import sys
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import _core
from .._as_numba import install_as_numba_cuda
from .._errors import CompileError
from .._kernels._kernel import Kernel
from .._kernels._signatures import Signature, Type
from .._tuning._autotune import TunedKernel, constants_of
from . import _cpp_header
from ._cpp_header import Function, Parameter
from ._cpp_types import Elements, identifier

Block = tuple[int, ...]


@dataclass(frozen=True)
class Request:
    """What code to generate."""

    targets: Sequence[str]
    blocks: Sequence[Block]
    cpu_architecture: str
    uses_sleef: bool

    def builder(self) -> _core.ObjectBuilder:
        return _core.ObjectBuilder(self.cpu_architecture, self.uses_sleef)


def _contiguous(type: Type) -> Type:
    if type.elements is not None:
        return replace(type, elements=tuple(map(_contiguous, type.elements)))
    return replace(type, layout="C") if type.ndim and type.layout == "A" else type


@dataclass(frozen=True)
class _Export:
    """A kernel, for one of its signatures."""

    kernel: Kernel
    function: Function
    constants: dict[str, Any]

    def typed(self, is_dense: bool) -> _core.Specialization:
        types = [parameter.type for parameter in self.function.parameters]
        if is_dense:
            types = list(map(_contiguous, types))
        return self.kernel._typed_to_export(
            Signature(tuple(types)).argument_types(), self.constants
        )

    def blocks(self, listed: Sequence[Block]) -> list[Block]:
        """A tuned kernel's constants suit only the block of their config."""
        return [self.function.block] if self.function.block else list(listed)

    def may_be_strided(self) -> bool:
        return any(x.type != _contiguous(x.type) for x in self.function.parameters)


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    install_as_numba_cuda()
    sys.path[0] = str(path.resolve().parent)
    # Bytecode would litter the sources, and could hide an edit made within the same second.
    sys.dont_write_bytecode = True
    name, location = "__kernels__", os.path.abspath(path)
    spec = importlib.util.spec_from_loader(name, SourceFileLoader(name, location))
    assert spec
    assert spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (CompileError, SyntaxError) as error:
        raise ValueError("".join(traceback.format_exception_only(error)).strip()) from None
    except Exception as error:
        lines = [
            x.lineno for x in traceback.extract_tb(error.__traceback__) if x.filename == location
        ]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise ValueError(f"{where}: {type(error).__name__}: {error}") from None
    return module


def _parameters(
    name: str, kernel: Kernel, signature: Signature, constants: dict[str, Any], elements: Elements
) -> Iterator[Parameter]:
    names = kernel._constexprs.without(kernel._parameters)
    positional = kernel._parameters[: kernel.py_func.__code__.co_argcount]
    if len(names) != len(signature.args) or not {*names} <= {*positional}:
        raise ValueError(f"for C++, the signature of {name} must give each parameter, by position")
    written = iter(_core.written_arrays(kernel._typed_for(signature.argument_types(), constants)))
    for parameter, type in zip(names, signature.args, strict=True):
        yield _cpp_header.parameter(name, parameter, type, written, elements)


def _config_for(tuned: TunedKernel, architecture: str) -> dict[str, Any]:
    """One config serves all of a kernel's signatures and targets, since the header states it."""
    types = tuned.kernel._declared[0].args
    arrays = [(str(x.dtype), [None] * x.ndim) for x in types if x.ndim is not None]
    return tuned._choose_without_trials(architecture, arrays, {})


def _kernels_of(module: ModuleType) -> Iterator[tuple[str, Kernel, TunedKernel | None]]:
    all_tuned = [x.kernel for x in vars(module).values() if isinstance(x, TunedKernel)]
    for name, value in vars(module).items():
        tuned, kernel = (value, value.kernel) if isinstance(value, TunedKernel) else (None, value)
        if not isinstance(kernel, Kernel) or kernel._options.get("device") or name.startswith("_"):
            continue
        lacks_constants = kernel._constexprs.positions.keys() - kernel._defaults().keys()
        if tuned or not (lacks_constants and kernel in all_tuned):
            yield name, kernel, tuned


def _exports(path: Path, namespace: str, architecture: str) -> tuple[list[_Export], Elements]:
    module, found = _run_file(path), {}
    kernels = list(_kernels_of(module))
    taken = {identifier(name + suffix) for name, *_ in kernels for suffix in ("", "_config")}
    elements = Elements(namespace, vars(module), taken)
    for name, kernel, tuned in kernels:
        where = f"{path}, line {kernel.py_func.__code__.co_firstlineno}"
        if not kernel._declared:
            if kernel.py_func.__globals__ is not vars(module) and not tuned:
                continue
            raise ValueError(
                f"{where}: the kernel {name} has no signature. Write one, as in "
                '@ws.jit("void(float32[:], int64)"), or pass device=True'
            )
        try:
            config = _config_for(tuned, architecture) if tuned else {}
            constants = kernel._with_defaults(constants_of(config))
        except TypeError as error:
            raise ValueError(f"{where}: {error}. Give it a default, or use autotune") from None
        block = kernel[1, config["block"]].blockdim if tuned else None
        for signature in kernel._declared:
            parameters = tuple(_parameters(name, kernel, signature, constants, elements))
            overload = name, *(parameter.declaration() for parameter in parameters)
            if overload in found:
                raise ValueError(
                    f"two signatures of {name} differ only in layout; keep the one with ':'"
                )
            function = Function(namespace, name, parameters, block, tuple(constants.items()))
            found[overload] = _Export(kernel, function, constants)
    if not found:
        raise ValueError(f"{path} has no kernel with a signature")
    return list(found.values()), elements


def _link(exports: Sequence[_Export], request: Request) -> bytes:
    builder = request.builder()
    for export in exports:
        for is_dense in (True, False) if export.may_be_strided() else (True,):
            for target in request.targets:
                code = export.typed(is_dense).compile(target, None)
                shapes, takes_others = export.blocks(request.blocks), not export.function.block
                builder.add(export.function.symbol, code, is_dense, shapes, takes_others)
    return builder.link()


def _dependencies(output: Path) -> bytes:
    """In Make's syntax: every module that was loaded, but for Python's own."""

    def escaped(path: str) -> str:
        return re.sub(r"([ #])", r"\\\1", os.path.abspath(path)).replace("$", "$$")

    files = {
        vars(module).get("__file__")
        for name, module in sys.modules.copy().items()
        if isinstance(module, ModuleType) and name.partition(".")[0] not in sys.stdlib_module_names
    }
    listed = sorted(escaped(file) for file in files if file and os.path.isfile(file))
    return os.fsencode(" \\\n  ".join([f"{escaped(str(output))}:", *listed]) + "\n")


def _write_together(files: dict[Path, bytes]) -> None:
    """None is replaced until all have been written."""
    with contextlib.ExitStack() as stack:
        drafts = {}
        for path, contents in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                raise ValueError(f"cannot write {path}, which is a folder")
            drafts[path] = Path(
                stack.enter_context(tempfile.TemporaryDirectory(dir=path.parent)), "draft"
            )
            drafts[path].write_bytes(contents)
        for path, draft in drafts.items():
            draft.replace(path)


def compile_file(
    path: Path, request: Request, folder: Path, namespace: str | None, depfile: Path | None
) -> None:
    """Writes `folder / stem` with the suffixes .o and .h."""
    spelled = map(identifier, namespace.split("::") if namespace else [path.stem])
    exports, elements = _exports(path, "::".join(spelled), request.targets[0])
    output = folder / f"{path.stem}.o"
    files = {
        output: _link(exports, request),
        folder / f"{path.stem}.h": _cpp_header.header(
            [x.function for x in exports], elements
        ).encode(),
    }
    _write_together(files | ({depfile: _dependencies(output)} if depfile else {}))


def show_stage(path: Path, stage: str, request: Request) -> str:
    """For contiguous arrays and the first block."""
    texts = []
    for export in _exports(path, "", request.targets[0])[0]:
        typed = export.typed(is_dense=True)
        # The IR is the same for all targets.
        if stage == "ir":
            texts.append(typed.ir_text())
            continue
        for target in request.targets:
            code = typed.compile(target, next(iter(export.blocks(request.blocks)), None))
            text = request.builder().show(code, stage == "llvm")
            texts.append(f"// {export.function.name} for {target}\n{text}")
    return "\n".join(texts)
