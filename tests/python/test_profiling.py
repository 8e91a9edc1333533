"""The profiler, against the textbook's figures."""

import html.parser

import numpy as np
import pytest

import warpsmith as ws
from support import define


def profile_of(body, block=32, dtype="f4", decorate=ws.jit):
    kernel = decorate(define(f"def kernel(a):\n    t = ws.threadIdx.x\n    {body}"))
    with ws.profiling() as profile:
        kernel[2, block](np.zeros(4096, dtype))
    return profile


@pytest.mark.parametrize(
    ("index", "dtype", "sectors", "ideal"),
    [
        ("t", "f4", 4, 4),
        ("8 * t", "f4", 32, 4),
        ("2 * t", "f4", 8, 4),
        ("t + 1", "f4", 5, 4),
        ("31 - t", "f8", 8, 8),
        ("7", "f4", 1, 1),
        ("t", "u1", 1, 1),
    ],
)
def test_sectors(index, dtype, sectors, ideal):
    line = profile_of(f"a[{index}]", dtype=dtype).lines[-1]
    assert (line.line, line.global_requests, line.sectors_per_request, line.ideal_sectors) == (
        3,
        2,
        sectors,
        2 * ideal,
    )


@pytest.mark.parametrize(
    ("shape", "dtype", "index", "ways"),
    [
        ((32, 32), "float32", "t, ws.threadIdx.y", 32),
        ((32, 33), "float32", "t, ws.threadIdx.y", 1),
        ((32, 32), "float32", "ws.threadIdx.y, t", 1),
        (64, "float32", "2 * t", 2),
        (64, "float32", "0", 1),
        (64, "float64", "t", 1),
        (64, "float64", "2 * t", 2),
        (64, "uint8", "t", 1),
    ],
)
def test_bank_conflicts(shape, dtype, index, ways):
    line = profile_of(f"ws.shared.array({shape}, np.{dtype})[{index}]", (32, 4)).lines[-1]
    assert (line.shared_requests, line.worst_bank_ways, line.bank_ways) == (8, ways, 8 * ways)


def test_active_lanes_and_float64():
    body = "if t % 4 == 0:\n        a[t] = a[t] * 0.5"
    assert [(x.line, x.active_share) for x in profile_of(body).lines] == [(2, 1), (3, 1), (4, 0.25)]
    assert profile_of(body).lines[-1].float64_operations == 0
    # Under Numba's rules, each of the 16 threads widens, multiplies and narrows.
    assert profile_of(body, decorate=ws.cuda.jit).lines[-1].float64_operations == 3 * 16


def test_checking_and_profiling_nest():
    with ws.checking(), pytest.raises(ws.CheckError):
        profile_of("a[0] = t")


def test_source_stays_text(tmp_path):
    source = "a[8 * t] = t < 3  # </td><script>alert('é')</script> &lt; $x$"
    profile = profile_of(source)
    assert str(profile).splitlines()[-1].split(maxsplit=4) == ["32.0", "4.0", "100%", "3", source]

    tags, texts = set(), []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.handle_data = texts.append
    profile.save(tmp_path / "profile.html")
    parser.feed((tmp_path / "profile.html").read_text("utf-8"))
    assert "script" not in tags
    assert f"    {source}" in texts
