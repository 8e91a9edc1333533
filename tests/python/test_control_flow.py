"""Each function here is run as plain Python for every thread, and as a device function."""

import numpy as np
import pytest

import warpsmith as ws
from support import define

CASES = []


def case(function):
    CASES.append(function)
    return function


@case
def divergent_while(i):
    steps, n = 0, i + 1
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


@case
def return_from_nested_loops(i):
    for a in range(1, 9):
        for b in range(a, 12):
            while b < 40:
                if a * b == i:
                    return 100 * a + b
                b += 11
    return -1


@case
def break_and_continue(i):
    total = 0
    for k in range(20):
        if (i + k) % 3 == 0:
            continue
        if k > i % 17:
            break
        for j in range(k):
            if j == i % 5:
                break
            total += j
    return total + k


@case
def loop_else(i):
    total = 0
    for outer in range(4):
        for k in range(2, i):
            if i % k == outer:
                break
        else:
            total += 1
            continue
        while total < i % 4:
            total += 2
        else:
            if outer == 2:
                break
    return total


@case
def endless_loop_with_exits(i):
    n = 0
    while True:
        n += 3
        if n > i:
            if i % 2:
                return n
            break
    return -n


@case
def elif_chain(i):
    if i < 3:
        x = 1
    elif i % 2:
        x = 2
    elif i > 90:
        return 5
    else:
        x = i
    return x


@case
def ranges_in_both_directions(i):
    total = 0
    for k in range(i - 40, 7, 3 if i < 40 else -2):
        total = total * 3 % 1001 + k
    for k in range(i, i):
        total += k
    return total


@case
def assigning_the_loop_variable_does_not_steer(i):
    n, total = i % 6, 0
    for k in range(n):
        total += k
        k += 5
        n = 100
    return total + n


@case
def range_near_the_limits_of_int64(i):
    count = 0
    for _ in range(i, 2**63 - 1, 2**62):
        count += 1
    for _ in range(-i, -(2**63), -(2**62)):
        count += 10
    return count


@case
def read_of_the_previous_iteration(i):
    total = 0
    for k in range(i % 7):
        if k > 0:
            total += previous * k  # noqa: F821
        previous = k + i  # noqa: F841
    return total


@case
def tuples_in_loops(i):
    pair = (0, (1, i))
    for _ in range(i % 9):
        a, (b, c) = pair
        pair = (b, (a + b, c + 1))
    return pair[0] + pair[-1][1]


@case
def annotations_and_docstrings(i: int) -> int:
    """Neither does anything."""
    x: int = i
    y: int
    y = x = x + 1
    pass
    return x + y


@pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)
def test_agrees_with_python(jit, function):
    compiled = jit(device=True)(function)

    @jit
    def kernel(out):
        i = ws.grid(1)
        if i < out.size:
            out[i] = compiled(i)

    out = np.zeros(117, np.int64)
    kernel[2, 64](out)
    assert out.tolist() == [function(i) for i in range(out.size)]


def test_return_from_nested_loops_of_a_kernel(jit):
    @jit
    def find(haystack, needles, out):
        i = ws.grid(1)
        for row in range(haystack.shape[0]):
            for column in range(haystack.shape[1]):
                if haystack[row, column] == needles[i]:
                    out[i] = row * 10 + column
                    return
        out[i] = -1

    haystack = np.random.default_rng(0).permutation(50).reshape(5, 10)
    out = np.zeros(64, np.int64)
    find[1, 64](haystack, np.arange(64), out)
    assert out.tolist() == np.argsort(haystack, axis=None).tolist() + [-1] * 14


def test_a_constant_condition_hides_the_other_branch(jit):
    @jit
    def kernel(out, weights):
        i = ws.grid(1)
        value = 1 if weights is None else weights[i]
        if out.ndim == 1:
            out[i] = value
        else:
            out[i, 0] = value

    flat, tall = np.zeros(4), np.zeros((4, 1))
    kernel[1, 4](flat, None)
    kernel[1, 4](tall, np.arange(4))
    assert (flat.tolist(), tall.ravel().tolist()) == ([1, 1, 1, 1], [0, 1, 2, 3])


def test_deeply_nested_loops_compile(jit):
    depth = 18
    loops = "".join(f"{'    ' * n}for k{n} in range(n):\n" for n in range(1, depth + 1))
    source = (
        f"def kernel(out, n):\n    x = 0\n{loops}{'    ' * (depth + 1)}x += 0.5\n    out[0] = x"
    )
    out = np.zeros(1)
    jit(define(source))[1, 1](out, 2)
    assert out[0] == 2 ** (depth - 1)
