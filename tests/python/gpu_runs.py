"""A pytest plugin for runs on a GPU, where one test can hang or spoil the whole process."""

import collections
import faulthandler
import os
import sys

import pytest

import warpsmith as ws
from support import GPU

# pytest replaces standard error while a test runs.
ERRORS = pytest.StashKey[int]()
IS_SPOILED = pytest.StashKey[bool]()


def pytest_addoption(parser):
    parser.addoption("--gpu-only", action="store_true", help="run only the tests that use a GPU")
    parser.addoption("--part", help="with K/N, run the Kth of every N cases of each test function")
    parser.addoption("--seconds-each", type=float, default=600, help="the limit for one test")


def uses_a_gpu(item):
    chosen = item.callspec.params if hasattr(item, "callspec") else {}
    return "gpu" in (chosen.get("device"), chosen.get("place"), *item.fixturenames)


def part_of(items, part):
    """Every test function keeps at least one of its cases."""
    number, count = map(int, part.split("/"))
    cases = collections.defaultdict(list)
    for item in items:
        cases[item.function].append(item)
    return [item for each in cases.values() for item in each[(number - 1) % len(each) :: count]]


def pytest_collection_modifyitems(config, items):
    if config.getoption("--gpu-only"):
        if GPU is None:
            raise pytest.UsageError("there is no GPU; `python -m warpsmith info` says why")
        items[:] = filter(uses_a_gpu, items)
    if part := config.getoption("--part"):
        items[:] = part_of(items, part)


class FailurePrinter:
    """Prints each failure at once, so that a run which is stopped early loses none."""

    def __init__(self, config):
        self.config = config

    def pytest_runtest_logreport(self, report):
        if report.failed:
            terminal = self.config.pluginmanager.get_plugin("terminalreporter")
            terminal.write_line(f"\nFAILED {report.nodeid}\n{report.longreprtext}")
            terminal.write_line(report.capstderr)
            terminal.flush()


def pytest_configure(config):
    config.stash[ERRORS] = os.dup(sys.__stderr__.fileno())
    if config.getoption("--gpu-only") and not hasattr(config, "workerinput"):
        config.pluginmanager.register(FailurePrinter(config))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Ends the process if the test hangs or fails the GPU for good. xdist then starts another."""
    config = item.config
    limit = config.getoption("--seconds-each")
    faulthandler.dump_traceback_later(limit, exit=True, file=config.stash[ERRORS])
    try:
        return (yield)
    finally:
        faulthandler.cancel_dump_traceback_later()
        if config.stash.get(IS_SPOILED, False):
            if hasattr(config, "workerinput"):
                os._exit(1)
            item.session.shouldstop = "the GPU cannot be used again in this process"


@pytest.fixture
def gpu(request):
    """Makes the GPU the current device. A kernel's fault fails the test that launched it."""
    if GPU is None:
        pytest.skip("there is no GPU")
    with GPU:
        yield GPU
    try:
        GPU.synchronize()
    except ws.DeviceError:
        request.config.stash[IS_SPOILED] = True
        raise
