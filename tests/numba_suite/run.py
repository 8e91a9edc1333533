"""Runs `numba/cuda/tests/cudapy`, from the installed Numba, on Warpsmith.

It prints how many cases pass, and sorts the rest by cause. It fails if a case of passing.txt does
not pass, or if a failure has no cause in causes.py.
"""

import argparse
import collections
import faulthandler
import importlib
import json
import multiprocessing
import multiprocessing.connection
import os
import sys
import tempfile
import traceback
import unittest
import warnings
from pathlib import Path

import causes
import stand_ins

# Here, so that the processes that tests spawn get it too.
stand_ins.install()

PACKAGE = "numba.cuda.tests.cudapy"
PASSING = Path(__file__).with_name("passing.txt")
SECONDS_FOR_A_FILE = 600


def cases_of(suite):
    for item in suite:
        yield from cases_of(item) if isinstance(item, unittest.TestSuite) else [item]


def outcome_of(case):
    """What went wrong; or "passed", or "skipped"."""
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    problems = [text for _, text in result.errors + result.failures]
    if problems:
        return problems[0]
    return "skipped" if result.skipped or result.expectedFailures else "passed"


def run_file(name, folder):
    faulthandler.dump_traceback_later(SECONDS_FOR_A_FILE, exit=True)
    warnings.simplefilter("ignore")
    with Path(folder, f"{name}.log").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    try:
        suite = unittest.defaultTestLoader.loadTestsFromModule(
            importlib.import_module(f"{PACKAGE}.{name}")
        )
    except Exception:
        outcomes = {f"{name}.import": traceback.format_exc()}
    else:
        # The classes that a file only imports count where they are defined.
        own = (case for case in cases_of(suite) if case.id().startswith(f"{PACKAGE}.{name}."))
        outcomes = {case.id().removeprefix(f"{PACKAGE}."): outcome_of(case) for case in own}
    Path(folder, name).write_text(json.dumps(outcomes))


def run_files(names):
    """Each in a process of its own, so that a crash is seen and spoils nothing else."""
    outcomes, running = {}, []
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            while len(running) >= len(os.sched_getaffinity(0)):
                multiprocessing.connection.wait([process.sentinel for process in running])
                running = [process for process in running if process.is_alive()]
            running.append(
                multiprocessing.get_context("fork").Process(target=run_file, args=(name, folder))
            )
            running[-1].start()
        for process in running:
            process.join()
        for name in names:
            if Path(folder, name).exists():
                outcomes |= json.loads(Path(folder, name).read_text())
            else:
                outcomes[f"{name}.crash"] = Path(folder, f"{name}.log").read_text()
    return outcomes


def report(outcomes, is_verbose):
    """Returns whether every failure has a cause."""
    groups = collections.defaultdict(list)
    for case, outcome in outcomes.items():
        groups[
            outcome if outcome in ("passed", "skipped") else causes.cause_of(case, outcome)
        ].append(case)
    passed = groups.pop("passed", [])
    counted = [case for case in passed if not case.startswith("test_libdevice.")]
    apart = len(passed) - len(counted)
    print(f"{len(counted)} of {len(outcomes)} cases pass, and {apart} more in test_libdevice.py")
    for cause, cases in sorted(groups.items(), key=lambda group: -len(group[1])):
        print(f"{len(cases):5}  {cause}")
        for case in cases if is_verbose or cause == causes.UNEXPLAINED else ():
            print(f"         {case}\n{outcomes[case] * (cause == causes.UNEXPLAINED)}".rstrip())
    return causes.UNEXPLAINED not in groups


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="such as test_atomics; by default, all")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="name every case that does not pass"
    )
    parser.add_argument(
        "--update", action="store_true", help="write passing.txt anew for these files"
    )
    options = parser.parse_args()
    names = options.files or sorted(
        path.stem for path in (stand_ins.TESTS / "cudapy").glob("test_*.py")
    )
    outcomes = run_files(names)
    is_explained = report(outcomes, options.verbose)

    held = set(PASSING.read_text().split())
    expected = {case for case in held if case.partition(".")[0] in names}
    passed = {case for case, outcome in outcomes.items() if outcome == "passed"}
    if options.update:
        PASSING.write_text("".join(f"{case}\n" for case in sorted(held - expected | passed)))
    lost = [] if options.update else sorted(expected - passed)
    for case in lost:
        print(f"{case} no longer passes\n{outcomes.get(case, '')}")
    return 0 if is_explained and not lost else 1


if __name__ == "__main__":
    sys.exit(main())
