"""The disk cache never changes a result."""

import os
import subprocess
import sys

import numpy as np
import pytest

import warpsmith as ws

SCRIPT = """
import numpy as np
import warpsmith as ws

def scaled(factor):
    @ws.jit
    def kernel(x):
        x[ws.grid(1)] *= factor
    return kernel

x = np.ones(8)
for factor in range(1, 7):
    scaled(factor)[1, 8](x)
assert (x == 720).all()
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("WARPSMITH_CACHE")
    monkeypatch.setenv("WARPSMITH_CACHE_DIR", str(tmp_path / "le café"))
    return tmp_path / "le café"


def entries(cache):
    """An entry that is written again is another file."""
    return {path: path.stat().st_ino for path in cache.glob("*/*")}


def run(captured=2.0, table=(1, 2), block=1, dtype="float32", callee=lambda x: x + 1, **options):
    table, callee = np.array(table), ws.jit(callee)

    @ws.jit(**options)
    def kernel(x):
        x[ws.grid(1)] = callee(captured * table[ws.grid(1) + 1 & 1]) + 8 * (ws.blockDim.x - 1)

    x = np.zeros(block, dtype)
    kernel[1, block](x)
    return x[0]


def test_the_second_compilation_is_a_hit(cache):
    assert run() == 5
    first = entries(cache)
    assert run() == 5
    assert len(first) == 1
    assert entries(cache) == first
    assert all(path.stat().st_mode & 0o77 == 0 for path in cache.rglob("*"))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"captured": 3.0}, 7),
        ({"table": (1, 4)}, 9),
        ({"block": 2}, 13),
        ({"dtype": "int32"}, 5),
        ({"callee": lambda x: x - 1}, 3),
        ({"boundscheck": False}, 5),
    ],
)
def test_the_key_covers(cache, change, expected):
    assert (run(), run(**change)) == (5, expected)
    assert len(entries(cache)) == 2


def test_a_cached_kernel_raises_its_own_class(cache):
    def fail_with(exception):
        @ws.jit
        def kernel(n):
            if n == 0:
                raise KeyError
            raise exception("no")

        with pytest.raises(exception, match=r'raise exception\("no"\)'):
            kernel[1, 1](1)

    for exception in 2 * [type("Same", (Exception,), {}), type("Same", (Exception,), {})]:
        fail_with(exception)
    assert len(entries(cache)) == 2


@pytest.mark.parametrize("damage", ["empty", "truncated", "flipped", "another's", "text", "pipe"])
def test_a_bad_entry_is_replaced(cache, damage):
    run(3.0)
    [other] = entries(cache)
    run()
    [path] = entries(cache).keys() - {other}
    good = path.read_bytes()
    path.unlink()
    if damage == "pipe":
        os.mkfifo(path)
    else:
        flipped = good[:500] + bytes([good[500] ^ 1]) + good[501:]
        contents = {"truncated": good[:-9], "flipped": flipped, "another's": other.read_bytes()}
        path.write_bytes((contents | {"empty": b"", "text": b"hello\n" * 99})[damage])
    assert run() == 5
    assert path.read_bytes() == good


def test_a_folder_that_others_can_write_is_not_used(cache):
    run()
    [path] = entries(cache)
    path.unlink()
    path.parent.chmod(0o777)
    assert run() == 5
    assert not entries(cache)


def test_a_cache_that_cannot_be_written(monkeypatch):
    # Permissions would not stop root.
    monkeypatch.setenv("WARPSMITH_CACHE_DIR", "/proc/self")
    assert run() == 5


def test_a_full_disk_leaves_nothing_behind(cache, python):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))"
    (cache.parent / "script.py").write_text(limit + SCRIPT)
    result = python(cache.parent / "script.py")
    assert result.returncode == 0, result.stderr
    assert not entries(cache)


def test_its_size_is_bounded(cache, monkeypatch):
    monkeypatch.setenv("WARPSMITH_CACHE_MB", "1")
    for number in range(60):
        assert run(table=[0] + [number] * 4000) == 2 * number + 1
    assert 0 < sum(path.stat().st_size for path in entries(cache)) <= 2**20


def test_switching_it_off(cache, monkeypatch):
    monkeypatch.setenv("WARPSMITH_CACHE", "0")
    assert run() == 5
    assert not cache.exists()
    monkeypatch.setenv("WARPSMITH_CACHE", "no")
    with pytest.raises(ValueError, match="WARPSMITH_CACHE must be 0 or 1"):
        run()


def test_eight_processes_fill_it_at_once(cache):
    (cache.parent / "script.py").write_text(SCRIPT)
    processes = [subprocess.Popen([sys.executable, cache.parent / "script.py"]) for _ in range(8)]
    assert [process.wait() for process in processes] == [0] * 8
    assert len(entries(cache)) == 6
