"""The checker's verdicts are those of a plain model, on random programs and their mutants.

For a longer run: WARPSMITH_TEST_SEEDS=0:5000 pytest -s tests/python/test_random_protocols.py
"""

import contextlib
import io
from collections import Counter

import warpsmith as ws
from race_model import Model
from random_protocols import BLOCK, BLOCKS, THREADS, VARIABLES, Do, Program, interpreter, members_of
from support import seeds


def replayed(program, trace):
    model = Model(THREADS)
    for line in trace.splitlines():
        block, lane, at = map(int, line.split())
        thread = block, lane
        do, target = program.steps[thread][at]
        if Do.READ <= do <= Do.TICKET:
            place = VARIABLES[target], block if VARIABLES[target] == "shared" else None
            if do in (Do.READ, Do.WRITE):
                model.access(thread, do.name.lower(), place)
            else:
                model.atomic(thread, place, do == Do.TICKET)
        elif do in (Do.FENCE, Do.BLOCK_FENCE):
            model.fence(thread, do == Do.FENCE)
        elif do in (Do.BARRIER, Do.SYNCWARP):
            model.meet(thread, members_of(thread, do, target))
        elif do >= Do.LOCK:
            model.atomic(thread, target, do in (Do.LOCK, Do.WAIT))
    return model


def test_there_is_no_false_alarm_and_no_miss():
    kernel, counts = interpreter(), Counter()
    for seed in seeds(300):
        program = Program(seed)
        for mutations in range(3):
            with (
                ws.checking() as checker,
                contextlib.redirect_stdout(trace := io.StringIO()),
                contextlib.suppress(ws.CheckError),
            ):
                kernel[BLOCKS, BLOCK](*program.arguments())
            model = replayed(program, trace.getvalue())
            found = {finding.array for finding in checker.findings}
            racy = {place[0] for place in model.races}
            assert found == racy, (seed, mutations)
            assert mutations or not racy, seed
            counts.update(runs=1, racy=bool(racy))
            program.mutate()
    print(dict(counts))
    assert counts["racy"] > counts["runs"] / 5
