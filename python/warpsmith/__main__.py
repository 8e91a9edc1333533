"""The command line."""

import argparse
import sys

from . import __version__, _info


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m warpsmith")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "info", help="show devices, drivers and math libraries, and what is missing"
    )
    parser.parse_args()
    print(f"Warpsmith {__version__}")
    return 0 if _info.detect() else 1


if __name__ == "__main__":
    sys.exit(main())
