"""Runs the tests that take a GPU, and those of mock_scenarios.py, on mocks of both drivers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import GPU

HERE = Path(__file__).parent
MOCKS = HERE.parents[1] / "build/dev/drivers"
FILES = [
    "test_device_arrays.py",
    "test_streams.py",
    "test_interop.py",
    "test_reports.py",
    "test_checking.py",
]


@pytest.mark.parametrize("library", ["libcuda.so.1", "libamdhip64.so.6"])
def test_on_a_mock(library):
    if GPU:
        pytest.skip("a real driver would be found before the mock")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "mock_driver", "--gpu-only"]
    result = subprocess.run(
        [*command, *FILES, "mock_scenarios.py"],
        cwd=HERE,
        env={**os.environ, "WARPSMITH_TEST_DRIVER": str(MOCKS / library)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-3000:]
    assert int(result.stdout.rsplit(" passed", 1)[0].split()[-1]) > 50
