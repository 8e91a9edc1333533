"""`pytest --warpsmith`, and its `--check`."""

import contextlib
from typing import Any

from ._as_numba import install_as_numba_cuda
from ._checking._watching import check_everything


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--warpsmith", action="store_true", help="make numba.cuda give Warpsmith's")
    # Another plugin may have that name; this one then has only the longer.
    with contextlib.suppress(ValueError):
        parser.addoption("--check", action="store_true", dest="warpsmith_check", help="as below")
    parser.addoption(
        "--warpsmith-check",
        action="store_true",
        dest="warpsmith_check",
        help="check every launch for races",
    )


def pytest_load_initial_conftests(early_config: Any) -> None:
    # A conftest may import numba.cuda.
    if early_config.known_args_namespace.warpsmith:
        install_as_numba_cuda()
    if early_config.known_args_namespace.warpsmith_check:
        check_everything()
