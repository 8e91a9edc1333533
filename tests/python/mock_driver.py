"""A pytest plugin that puts the mock driver of tests/drivers in the place of a GPU."""

import ctypes
import functools
import os
import subprocess
import tempfile
from pathlib import Path

import warpsmith as ws

# Loaded first, it is the one that Warpsmith finds under the driver's name.
driver = ctypes.CDLL(os.environ["WARPSMITH_TEST_DRIVER"])
driver.mock_foreign_stream.restype = ctypes.c_void_p


@functools.cache
def linked(code):
    sleef = Path(ws._core.__file__).with_name("libwarpsmith_sleef.so")
    ctypes.CDLL(sleef)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "twin.o").write_bytes(code)
        command = ["gcc", "-shared", "-o", "twin.so", "twin.o", sleef, "-lm"]
        subprocess.run(command, cwd=folder, check=True)
        return ctypes.CDLL(Path(folder, "twin.so")).warpsmith_entry


def configure_with_twin(kernel, config):
    launch = ws._core.Kernel.__getitem__(kernel, config)

    def run(*arguments):
        driver.mock_set_twin(linked(ws.compile(kernel, arguments, "cpu", config[1]).binary))
        launch(*arguments)

    return run


ws.Kernel.__getitem__ = configure_with_twin
