"""Functions of small vectors and matrices, and arrays seen as arrays of them.

They are written in the kernel language, and typed by their callers' rules.
"""

import collections
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _intrinsics

ws = _intrinsics.namespace()
_LENGTHS = (1, 2, 3, 4)


def dot(a: Any, b: Any) -> Any:
    """In a kernel, the sum of the products of the elements of the vectors `a` and `b`.

    Example:
        @ws.jit
        def work(out):
            out[0] = ws.dot(ws.vector(1.0, 2.0), ws.vector(3.0, 4.0))

        work[1, 1](y)
    """
    return a @ b if isinstance(a, tuple) else np.dot(a, b)


def cross(a: Any, b: Any) -> Any:
    """In a kernel, the cross product of the vectors `a` and `b`. Of vectors of 2, a number.

    Example:
        @ws.jit
        def torque(out):
            out[:3] = ws.cross(ws.vector(1.0, 0.0, 0.0), ws.vector(0.0, 2.0, 0.0))

        torque[1, 1](y)
    """
    if len(a) == 2:
        (ax, ay), (bx, by) = a, b
        return ax * by - ay * bx
    (ax, ay, az), (bx, by, bz) = a, b
    return ws.vector(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def norm(a: Any) -> Any:
    """In a kernel, the length of the vector `a`; or a matrix's Frobenius norm.

    Its derivative at 0 is 0.

    Example:
        @ws.jit
        def length(out):
            out[0] = ws.norm(ws.vector(3.0, 4.0))

        length[1, 1](y)
    """
    first = a[0]
    total = dot(first, first) if isinstance(first, tuple) else first * first
    for part in a[1:]:
        total += dot(part, part) if isinstance(part, tuple) else part * part
    return math.sqrt(total) if total != 0 else total


def _adjugate(m: Any) -> Any:
    if len(m) == 2:
        (a, b), (c, d) = m
        return ws.matrix((d, -b), (-c, a))
    if len(m) == 3:
        return ws.matrix(cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)).T
    (*a, x), (*b, y), (*c, z), (*d, w) = m.T
    a, b, c, d = ws.vector(a), ws.vector(b), ws.vector(c), ws.vector(d)
    s, t, u, v = cross(a, b), cross(c, d), a * y - b * x, c * w - d * z
    return ws.matrix(
        ws.vector(cross(b, v) + t * y, -dot(b, t)),
        ws.vector(cross(v, a) - t * x, dot(a, t)),
        ws.vector(cross(d, u) + s * w, -dot(d, s)),
        ws.vector(cross(u, c) - s * z, dot(c, s)),
    )


def det(m: Any) -> Any:
    """In a kernel, the determinant of the square matrix `m`.

    Example:
        @ws.jit
        def area(out):
            out[0] = ws.det(ws.matrix((2.0, 0.0), (1.0, 3.0)))

        area[1, 1](y)
    """
    return _adjugate(m).x @ m.T.x


def inverse(m: Any) -> Any:
    """In a kernel, the inverse of the square matrix `m`, by cofactors.

    That of a singular one has infinities or NaNs.

    Example:
        @ws.jit
        def solve(out):
            out[:2] = ws.inverse(ws.matrix((2.0, 0.0), (1.0, 3.0))) @ ws.vector(4.0, 5.0)

        solve[1, 1](y)
    """
    return _adjugate(m) / det(m)


def _read_vector(row: Any, length: Any) -> Any:
    numbers: Any = ()
    for at in ws.unroll(range(length)):
        numbers += (row[at],)
    return ws.vector(numbers)


def _view_type(name: str, shape: tuple[int, ...]) -> type:
    """A named tuple of one array, whose last axes have this shape, and make one element."""
    rank, length = len(shape), shape[-1]

    def get(self: Any, index: Any) -> Any:
        part = self.array[index]
        if part.ndim > rank:
            return type(self)(part)
        if rank == 1:
            return _read_vector(part, length)
        rows: Any = ()
        for at in ws.unroll(range(shape[0])):
            rows += (_read_vector(part[at], length),)
        return ws.matrix(*rows)

    def put(self: Any, index: Any, value: Any) -> None:
        self.array[index] = value

    def add(self: Any, index: Any, value: Any) -> None:
        part = self.array[index]
        for at in ws.unroll(range(shape[0])):
            if rank == 1:
                ws.atomic.add(part, at, value[at])
            else:
                for column in ws.unroll(range(length)):
                    ws.atomic.add(part, (at, column), value[at][column])

    def subtract(self: Any, index: Any, value: Any) -> None:
        self._atomic_add(index, -value)

    def count(self: Any) -> Any:
        return len(self.array)

    def extents(self: Any) -> Any:
        return self.array.shape[:-rank]

    def size(self: Any) -> Any:
        return self.array.size // (length * (shape[0] if rank == 2 else 1))

    in_kernels = {
        "__getitem__": get,
        "__setitem__": put,
        "__len__": count,
        "__iter__": None,
        "_atomic_add": add,
        "_atomic_sub": subtract,
    }
    members = {
        "shape": property(extents),
        "size": property(size),
        "_in_kernels": in_kernels,
        "__slots__": (),
    }
    view = collections.namedtuple(name, "array", module=__name__)  # type: ignore[misc]
    globals()[name] = type(name, (view,), members | {"__module__": __name__})
    return globals()[name]  # type: ignore[no-any-return]


_VECTORS = tuple(_view_type(f"Vectors{n}", (n,)) for n in _LENGTHS)
_MATRICES = tuple(tuple(_view_type(f"Matrices{r}x{c}", (r, c)) for c in _LENGTHS) for r in _LENGTHS)


def _last_axes(array: Any, rank: int, given: tuple[int | None, ...]) -> tuple[int, ...]:
    shape = tuple(
        getattr(array, "shape", None)
        or getattr(array, "__cuda_array_interface__", {}).get("shape", ())
    )
    last = shape[-rank:]
    if len(shape) <= rank or not all(
        n in _LENGTHS and wanted in (n, None) for n, wanted in zip(last, given, strict=True)
    ):
        axes = "last axis has" if rank == 1 else "last two axes each have"
        raise ValueError(
            f"this needs an array of more than {rank} axes whose {axes} 1 to 4 elements, not one "
            f"of shape {shape}"
        )
    return last


def as_vectors(a: Any, length: int | None = None) -> Any:
    """The same memory, with its last axis as one element. `.array` gives `a` back.

    In a kernel, give the length of that axis.

    Example:
        @ws.jit
        def fall(positions):
            positions[ws.grid(1)] += ws.vector(0.0, 0.0, -0.1)

        fall[1, 8](ws.as_vectors(np.zeros((8, 3), np.float32)))
    """
    return _VECTORS[_last_axes(a, 1, (length,))[0] - 1](a)


def as_matrices(a: Any, rows: int | None = None, columns: int | None = None) -> Any:
    """The same memory, with its last two axes as one element. `.array` gives `a` back.

    In a kernel, give the lengths of those axes.

    Example:
        @ws.jit
        def invert(frames):
            frames[ws.grid(1)] = ws.inverse(frames[ws.grid(1)])

        invert[1, 8](ws.as_matrices(np.tile(np.eye(3), (8, 1, 1))))
    """
    rows, columns = _last_axes(a, 2, (rows, columns))
    return _MATRICES[rows - 1][columns - 1](a)


def _as_vectors_in_kernels(a: Any, length: Any) -> Any:
    if a.shape[-1] != length:
        raise ValueError("the last axis has", a.shape[-1], "elements, not", length)
    return _VECTORS[length - 1](a)


def _as_matrices_in_kernels(a: Any, rows: Any, columns: Any) -> Any:
    if a.shape[-2:] != (rows, columns):
        raise ValueError("the last axes are", a.shape[-2:], "and not", (rows, columns))
    return _MATRICES[rows - 1][columns - 1](a)


FUNCTIONS: dict[object, Callable[..., Any]] = {
    **{
        function: function for function in (dot, cross, norm, det, inverse, _adjugate, _read_vector)
    },
    as_vectors: _as_vectors_in_kernels,
    as_matrices: _as_matrices_in_kernels,
}
"""What a kernel calls in place of each."""
