"""`ws.autotune`. No test depends on which of two like configs is the faster."""

import io
import pickle
import sys

import numpy as np
import pytest

import warpsmith as ws
from support import ROOT, define
from warpsmith._tuning import _trials


def add_tiles(x, marks, TILE: ws.constexpr, AMOUNT: ws.constexpr = 1):
    """Also notes its config."""
    tile = ws.shared.array(TILE, x.dtype)
    first = ws.blockIdx.x * TILE
    for k in range(ws.threadIdx.x, min(TILE, x.size - first), ws.blockDim.x):
        tile[k] = x[first + k]
        x[first + k] = tile[k] + AMOUNT
    if ws.grid(1) == 0:
        marks[0], marks[1] = ws.blockDim.x, TILE
        marks[2] += 1


CONFIGS = [{"block": 32, "TILE": 64}, {"block": 64, "TILE": 64}, {"block": 32, "TILE": 256}]


def tuned_adder(jit=ws.jit, configs=CONFIGS, **options):
    step = 1
    return ws.autotune(
        jit(add_tiles), configs, lambda c, x, _: -(-x.size // c["TILE"]) * step, **options
    )


def config_used_by(tuned, size=300, dtype=np.float32, **constants):
    """It checks that the call had the effect of one launch."""
    x, marks = np.arange(size, dtype=dtype), np.zeros(3, np.int32)
    tuned(x, marks, **constants)
    np.testing.assert_array_equal(x, np.arange(size) + constants.get("AMOUNT", 1))
    assert marks[2] == 1
    return {"block": marks[0], "TILE": marks[1]}


@pytest.fixture
def store(monkeypatch, tmp_path):
    monkeypatch.setenv("WARPSMITH_CACHE", "1")
    monkeypatch.setenv("WARPSMITH_CACHE_DIR", str(tmp_path / "caché"))
    return tmp_path / "caché" / "tuned-1"


@pytest.fixture
def trials(monkeypatch):
    """The blocks of the trials that have run. Their times are replaced, so that 64 threads win."""
    blocks, run = [], ws._core.milliseconds_of_trial

    def trial(kernel, subscript, *arguments):
        assert run(kernel, subscript, *arguments) >= 0
        blocks.append(subscript[1])
        return 1.0 if subscript[1] == 64 else 1.25

    monkeypatch.setattr(ws._core, "milliseconds_of_trial", trial)
    return blocks


def test_a_call_has_the_effect_of_one_launch(jit):
    tuned = tuned_adder(jit)
    assert (tuned.config, tuned.table()) == (None, "add_tiles has not been tuned")
    for _ in range(2):
        assert config_used_by(tuned) == tuned.config in CONFIGS
    assert config_used_by(tuned, AMOUNT=5) in CONFIGS


def test_device_arrays_and_a_stream(place):
    stream = ws.stream()
    x, marks = (ws.to_device(np.zeros(n, np.int32), stream) for n in (600, 3))
    tuned_adder()(x[::-2], marks, stream=stream)
    assert (x.copy_to_host().tolist(), marks[2]) == ([0, 1] * 300, 1)


def test_trials_keep_arguments_that_overlap_together(jit):
    @jit
    def kernel(a, same):
        a[0] += 1
        ws.threadfence()
        assert same[0] == a[0]

    a = np.zeros(1, np.int32)
    ws.autotune(kernel, [{"block": 1}, {"block": (1, 1)}], lambda *_: 1)(a, a[:])
    assert a[0] == 1


def test_the_fastest_is_chosen_once_for_each_type_and_rough_size(trials):
    tuned = tuned_adder()
    assert config_used_by(tuned, 300) == CONFIGS[1]
    for size, dtype, is_new in (500, "f4", False), (600, "f4", True), (300, "i8", True):
        trials.clear()
        assert config_used_by(tuned, size, dtype) == CONFIGS[1]
        assert bool(trials) == is_new


def test_configs_that_cannot_launch_are_passed_over(jit, capsys):
    configs = [{"block": 2048, "TILE": 64}, {"block": 32, "TILE": 2**20}, CONFIGS[0]]
    tuned = tuned_adder(jit, configs, verbose=True)
    assert config_used_by(tuned) == CONFIGS[0]
    lines = tuned.table().splitlines()
    assert "cannot launch: " in lines[0]
    assert "1024" in lines[0]
    assert "cannot launch: " in lines[1]
    assert "shared" in lines[1]
    assert lines[2].startswith("* block=32, TILE=64")
    assert lines[2].endswith(" ms")
    assert capsys.readouterr().out.endswith(tuned.table() + "\n")


def test_with_no_config_that_launches_the_first_error_is_raised():
    tuned = tuned_adder(configs=[{"block": 32, "TILE": 2**20}, {"block": 0, "TILE": 1}])
    with pytest.raises(ws.CompileError, match="shared") as caught:
        config_used_by(tuned)
    assert caught.value.lineno == add_tiles.__code__.co_firstlineno + 2
    assert "No config of add_tiles can launch" in caught.value.__notes__[-1]


def test_a_fault_in_a_trial_changes_nothing():
    x, marks = np.zeros(300, np.float32), np.zeros(2, np.int32)
    with pytest.raises(IndexError, match=r"marks\[2\] \+= 1") as caught:
        tuned_adder()(x, marks)
    assert caught.value.__notes__ == [f"This was in a trial of {CONFIGS[0]}."]
    assert not x.any()
    assert not marks.any()


def test_trials_print_nothing(jit, capsys):
    kernel = jit(define("def kernel(x):\n    print('once')"))
    ws.autotune(kernel, [{"block": 1}, {"block": (1, 1)}], lambda *_: 1)(np.zeros(1))
    assert tuple(capsys.readouterr()) == ("once\n", "")


def test_a_terminal_sees_progress(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    config_used_by(tuned_adder())
    assert "Tuning add_tiles: config 3 of 3" in terminal.getvalue()
    assert terminal.getvalue().endswith("\r\x1b[K")


def test_one_slow_run_does_not_decide():
    times = {0: iter([3.0] * 9), 1: iter([9.0] + [2.5] * 8), 2: iter([90.0])}
    assert _trials.run("k", 3, lambda at: next(times[at]), None) == [3.0, 2.5, 90.0]


def test_the_choice_is_kept_on_disk(store, trials):
    config_used_by(tuned_adder())
    trials.clear()
    assert (config_used_by(tuned_adder()), trials) == (CONFIGS[1], [])
    # It is about these configs, in this order.
    assert config_used_by(tuned_adder(configs=CONFIGS[1:])) == CONFIGS[1]
    assert trials


@pytest.mark.parametrize(
    "damage",
    [b"", b"\xff\xfe", b"[0.5]", b'{"a": 1}', b'["a", "b", "c"]', b"[NaN, 1.0, 2.0]", b"[" * 10**5],
    ids=range(7),
)
def test_a_damaged_choice_is_made_again(store, trials, damage):
    config_used_by(tuned_adder())
    [entry] = store.iterdir()
    entry.write_bytes(damage)
    trials.clear()
    assert config_used_by(tuned_adder()) == CONFIGS[1]
    assert trials


def test_a_store_that_cannot_be_written_is_passed_over(store, trials):
    store.parent.mkdir(0o700)
    store.write_text("")
    assert config_used_by(tuned_adder()) == CONFIGS[1]


def test_a_checked_launch_takes_the_stored_choice_or_the_first(trials):
    tuned = tuned_adder()
    for expected in CONFIGS[:2]:
        with ws.checking():
            assert (config_used_by(tuned), trials) == (expected, [])
        config_used_by(tuned)
        trials.clear()


def test_a_capture_takes_the_stored_choice_or_the_first(mock, trials):
    tuned, stream = tuned_adder(), mock.foreign_stream()
    for expected in CONFIGS[:2]:
        x, marks = (ws.to_device(np.zeros(n, np.int32)) for n in (300, 3))
        ws.synchronize()
        with mock.capturing(stream):
            tuned(x, marks, stream=stream)
        mock.replay(stream, 2)
        assert (marks.copy_to_host().tolist(), trials) == ([*expected.values(), 2], [])
        tuned(x, marks)
        trials.clear()


def test_it_pickles_with_its_grid():
    again = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(tuned_adder()))))
    assert config_used_by(again, AMOUNT=3) in CONFIGS


def test_a_pickle_of_format_2_still_opens():
    tuned = pickle.loads((ROOT / "tests/data/tuned_v2.pickle").read_bytes())
    assert config_used_by(tuned, AMOUNT=3) in CONFIGS


@pytest.mark.parametrize(
    ("configs", "message"),
    [
        ([], "one or more dicts"),
        (CONFIGS[0], "one or more dicts"),
        ([{"TILE": 4}], 'such as {"block": 256'),
        ([{"block": 1, "marks": 1}], "add_tiles has no constexpr parameter of that name"),
        ([CONFIGS[0], {"block": 1}], "only some configs have 'TILE', which has no default"),
        ([{"block": 1, "TILE": [1]}], "'TILE' is constexpr, .* not list"),
    ],
)
def test_bad_configs(configs, message):
    with pytest.raises(TypeError, match=message):
        tuned_adder(configs=configs)


def test_bad_calls():
    with pytest.raises(TypeError, match="takes a function decorated with jit, not function"):
        ws.autotune(add_tiles, CONFIGS, lambda *_: 1)
    with pytest.raises(TypeError, match="grid must be a function"):
        ws.autotune(ws.jit(add_tiles), CONFIGS, 4)
    with pytest.raises(ws.LaunchError, match=r"picks its own grid and block: call it as add_tiles"):
        tuned_adder()[1, 1]
    with pytest.raises(TypeError, match="'TILE' is tuned, so a call of add_tiles cannot give it"):
        config_used_by(tuned_adder(), TILE=4)
