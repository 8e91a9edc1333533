"""Small vectors and matrices, against NumPy."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import warpsmith as ws
from differences import check_derivatives
from support import define

rng = np.random.default_rng(0)
IN_NUMPY = SimpleNamespace(
    dot=np.dot, cross=np.cross, norm=np.linalg.norm, det=np.linalg.det, inverse=np.linalg.inv
)
CASES = [
    *(("-a + 2 * b - a / b * abs(a) + (1 - b) ** 2 % 3", shape, shape) for shape in [(3,), (2, 4)]),
    *(
        ("a @ b", *shapes)
        for shapes in [((4,), (4,)), ((2, 3), (3,)), ((2,), (2, 4)), ((2, 3), (3, 4))]
    ),
    ("a.T @ b * a[1, 2] + a[0][1]", (2, 3), (2, 2)),
    ("ws.cross(a, b) / ws.norm(a) * ws.dot(a, b)", (3,), (3,)),
    *(("ws.inverse(a) * ws.det(b) * ws.norm(b)", (n, n), (n, n)) for n in (2, 3, 4)),
]


def viewed(name, shape):
    return (
        f"ws.as_{'vectors' if len(shape) == 1 else 'matrices'}({name}, *{shape})" if shape else name
    )


@pytest.mark.parametrize(("expression", "left", "right"), CASES)
def test_arithmetic_and_its_derivatives(jit, expression, left, right):
    xs, ys = rng.normal(size=(5, *left)), rng.normal(size=(5, *right))
    expected = np.array(
        [eval(expression, {"a": a, "b": b, "ws": IN_NUMPY}) for a, b in zip(xs, ys, strict=True)]
    )
    source = f"""
        def kernel(xs, ys, out):
            i = ws.grid(1)
            a, b = {viewed("xs", left)}[i], {viewed("ys", right)}[i]
            {viewed("out", expected.shape[1:])}[i] = {expression}
    """
    kernel = jit(define(source))
    kernel[1, 5](xs, ys, out := np.zeros_like(expected))
    np.testing.assert_allclose(out, expected, rtol=1e-11)
    check_derivatives(kernel, (1, 5), xs, ys, out, step=1e-7, tolerance=1e-4)


def test_types(jit):
    @jit
    def kernel(out):
        m, whole = ws.float32x2x2((1, 2), ws.float2(3, 4)), ws.int32x2(7, 8)
        stored = ws.local.array(2, ws.float32x2x2)
        stored[out.size % 2] = m * 0.5
        out[0] = type(m * 0.5) is ws.float32x2x2 and type(whole * 2 + whole) is ws.int32x2
        out[1], out[2] = (whole / 2).x, (whole * 0.25).x
        pair = 1, 2
        out[3] = (
            stored[1][out.size % 2, out.ndim] + len(whole + pair) + len(whole + ws.int3(1, 2, 3))
        )
        out[4] = ws.cross(m.x, m.y)

    kernel[1, 1](out := np.zeros(5))
    assert out.tolist() == [1, 3.5, 1.75, 2 + 4 + 5, -2]


@ws.jit
def pull(points, frames, forces):
    i = ws.grid(1)
    if i < len(points) and forces.shape == (2,) and frames.size == len(points):
        points[i] += frames[i] @ points[i]
        ws.atomic.sub(forces, i % 2, points[i:][0])


def test_views_of_any_array(place):
    points, frames = rng.normal(size=(3, 6)).T, rng.normal(size=(6, 3, 6))[..., ::2]
    expected = points + np.einsum("nij,nj->ni", frames, points)
    moved, forces = ws.to_device(points), ws.to_device(np.zeros((2, 3)))
    pull[1, 32](ws.as_vectors(moved), ws.as_matrices(ws.to_device(frames)), ws.as_vectors(forces))
    np.testing.assert_allclose(moved, expected)
    np.testing.assert_allclose(forces, -expected.reshape(3, 2, 3).sum(0))


def test_views_in_derivatives_and_pickles():
    points, frames, forces = np.ones((2, 3)), ws.as_matrices(np.ones((2, 3, 3))), np.zeros((2, 3))
    frames = pickle.loads(pickle.dumps(frames))
    gradient = np.zeros((2, 3))
    ws.vjp(pull)[1, 2](
        ws.as_vectors(ws.dual(points, gradient)),
        frames,
        ws.dual(ws.as_vectors(forces), ws.as_vectors(np.ones((2, 3)))),
    )
    with ws.Tape() as tape:
        pull[1, 2](ws.as_vectors(points), frames, ws.as_vectors(forces))
    assert (gradient == -4).all()
    assert (tape.gradient(forces, ws.as_vectors(points), cotangent=np.ones((2, 3))) == -4).all()


def test_a_matrix_stays_in_registers(assemble):
    @ws.jit
    def kernel(frames):
        frames[ws.grid(1)] = ws.inverse(frames[ws.grid(1)]).T

    assert ".local" not in assemble(kernel, (ws.as_matrices(np.ones((2, 4, 4), "f")),))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("m @ v", "a float32x2x2 cannot be multiplied with a float32x3"),
        ("m * v", "float32x2x2 and float32x3 differ in shape"),
        ("ws.vector(v, v)", "has 1 to 4 elements"),
        ("ws.matrix(v, m.x)", "vectors or tuples of one length"),
        ("ws.float32x3x3(m, v)", "takes 9 numbers, not 7"),
    ],
)
def test_errors(statement, message):
    kernel = ws.jit(
        define(
            f"def kernel():\n    m, v = ws.float32x2x2(1, 2, 3, 4), ws.float3(1, 2, 3)\n"
            f"    {statement}"
        )
    )
    with pytest.raises(ws.CompileError, match=message) as caught:
        kernel[1, 1]()
    assert caught.value.lineno == 3
    with pytest.raises(ValueError, match=r"1 to 4 elements, not one of shape \(2, 5\)"):
        ws.as_vectors(np.ones((2, 5)))
