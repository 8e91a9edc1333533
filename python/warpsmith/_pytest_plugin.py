"""`pytest --warpsmith`."""

from typing import Any

from ._as_numba import install_as_numba_cuda


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--warpsmith", action="store_true", help="make numba.cuda give Warpsmith's")


def pytest_load_initial_conftests(early_config: Any) -> None:
    # A conftest may import numba.cuda.
    if early_config.known_args_namespace.warpsmith:
        install_as_numba_cuda()
