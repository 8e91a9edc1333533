"""The command line."""

import argparse
import os
import runpy
import sys
from pathlib import Path

from . import __version__, _info, _watching, install_as_numba_cuda


def _run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> int:
    if not options.module and not Path(options.script).exists():
        parser.error(f"there is no file {options.script}")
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


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m warpsmith")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "info", help="show devices, drivers and math libraries, and what is missing"
    )
    run = commands.add_parser("run", help="run a script whose numba.cuda is Warpsmith's")
    run.add_argument("-m", dest="module", action="store_true", help="the script is a module's name")
    run.add_argument("--check", action="store_true", help="check every launch for races")
    run.add_argument("script")
    run.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.command == "run":
        return _run(run, options)
    print(f"Warpsmith {__version__}")
    return 0 if _info.detect() else 1


if __name__ == "__main__":
    sys.exit(main())
