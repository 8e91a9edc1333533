"""The command line."""

import argparse
import os
import runpy
import sys
from pathlib import Path

from . import __version__, _core, install_as_numba_cuda
from ._checking import _watching
from ._errors import CompileError
from ._export import _ahead_of_time
from ._runtime import _info

_CPU_ARCHITECTURES = ["x86_64", "aarch64"]


def _run(options: argparse.Namespace) -> int:
    if not options.module and not Path(options.script).exists():
        options.parser.error(f"there is no file {options.script}")
    install_as_numba_cuda()
    if options.check:
        _watching.check_everything()
    sys.argv = [options.script, *options.arguments]
    if options.module:
        runpy.run_module(options.script, run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = str(Path(options.script).resolve().parent)
        runpy.run_path(os.path.abspath(options.script), run_name="__main__")
    return 0


def _block(text: str) -> tuple[int, ...]:
    if not all(extent.isdecimal() for extent in text.split("x")):
        raise argparse.ArgumentTypeError(f"{text!r} is no block shape, such as 256 or 16x16")
    return tuple(map(int, text.split("x")))


def _compile(options: argparse.Namespace) -> int:
    targets = list(dict.fromkeys(map(str.strip, options.target.split(","))))
    request = _ahead_of_time.Request(targets, options.block, options.arch, options.math == "sleef")
    try:
        for target in targets:
            if target in _CPU_ARCHITECTURES:
                raise ValueError(f"for that CPU, write --target cpu --arch {target}")
            _core.check_target(target)
        if options.emit:
            print(_ahead_of_time.show_stage(options.file, options.emit, request))
        else:
            _ahead_of_time.compile_file(
                options.file, request, options.output, options.namespace, options.depfile
            )
    except (CompileError, OSError, RuntimeError, ValueError) as error:
        print(f"warpsmith: {error}", file=sys.stderr)
        return 1
    return 0


def _show_info(options: argparse.Namespace) -> int:
    print(f"Warpsmith {__version__}")
    return 0 if _info.detect() else 1


def _show_cmake_folder(options: argparse.Namespace) -> int:
    print(Path(_core.__file__).with_name("cmake"))
    return 0


def _add_compile_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="a Python file whose kernels have signatures")
    add("--target", default="cpu", help="such as cpu,sm_90,gfx942 (default: cpu)")
    add(
        "--block",
        type=_block,
        action="append",
        default=[],
        help="a block shape to add faster code for, as 256 or 16x16",
    )
    add(
        "--arch",
        choices=_CPU_ARCHITECTURES,
        default=os.uname().machine,
        help="of the machine that runs the program (default: this one's)",
    )
    add(
        "--math",
        choices=["sleef", "libm"],
        default="sleef",
        help="the CPU's math library; libm is slower, but always there (default: sleef)",
    )
    add("-o", "--output", type=Path, default=Path(), help="the folder for FILE.o and FILE.h")
    add("--namespace", help="of the header's functions (default: the file's name)")
    add("--depfile", type=Path, help="where to list the imported files, for Make and Ninja")
    add("--emit", choices=["ir", "llvm", "asm"], help="print this stage, and write nothing")


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-m", dest="module", action="store_true", help="the script is a module's name")
    add("--check", action="store_true", help="check every launch for races")
    add("script")
    add("arguments", nargs=argparse.REMAINDER)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m warpsmith")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, action, add_options, purpose in [
        ("info", _show_info, None, "show devices, drivers and math libraries, and what is missing"),
        ("run", _run, _add_run_options, "run a script whose numba.cuda is Warpsmith's"),
        ("compile", _compile, _add_compile_options, "compile kernels for a C++ program"),
        ("cmake-dir", _show_cmake_folder, None, "print the folder of the CMake package"),
    ]:
        command = commands.add_parser(name, help=purpose)
        command.set_defaults(action=action, parser=command)
        if add_options:
            add_options(command)
    options = parser.parse_args()
    return int(options.action(options))


if __name__ == "__main__":
    sys.exit(main())
