"""The same functions in NVIDIA Warp. Its CPU has no barriers, so a thread takes a whole row."""

import warp as wp

Floats, Table, Cube = (wp.array(dtype=float, ndim=rank) for rank in (1, 2, 3))


@wp.kernel
def layer_norm(x: Table, gain: Floats, bias: Floats, out: Table):
    row, n = wp.tid(), x.shape[1]
    total, squares = float(0), float(0)
    for j in range(n):
        total += x[row, j]
    mean = total / float(n)
    for j in range(n):
        squares += (x[row, j] - mean) * (x[row, j] - mean)
    scale = 1.0 / wp.sqrt(squares / float(n) + 1e-5)
    for j in range(n):
        out[row, j] = (x[row, j] - mean) * scale * gain[j] + bias[j]


@wp.kernel
def softmax(x: Table, out: Table):
    row, n = wp.tid(), x.shape[1]
    top, total = (-1e30), float(0)
    for j in range(n):
        top = wp.max(top, x[row, j])
    for j in range(n):
        total += wp.exp(x[row, j] - top)
    for j in range(n):
        out[row, j] = wp.exp(x[row, j] - top) / total


@wp.kernel
def matmul(a: Table, b: Table, out: Table):
    row, column = wp.tid()
    total = float(0)
    for k in range(a.shape[1]):
        total += a[row, k] * b[k, column]
    out[row, column] = total


Features = wp.types.vector(32, float)


@wp.kernel
def attention(q: Cube, k: Cube, v: Cube, out: Cube):
    head, i = wp.tid()
    top, total, mixed = (-1e30), float(0), Features()
    for j in range(k.shape[1]):
        score = float(0)
        for d in range(32):
            score += q[head, i, d] * k[head, j, d] / wp.sqrt(32.0)
        highest = wp.max(top, score)
        shrink, weight = wp.exp(top - highest), wp.exp(score - highest)
        top, total = highest, total * shrink + weight
        for d in range(32):
            mixed[d] = mixed[d] * shrink + weight * v[head, j, d]
    for d in range(32):
        out[head, i, d] = mixed[d] / total


@wp.kernel
def stencil(a: Table, out: Table):
    y, x = wp.tid()
    if x > 0 and x < a.shape[1] - 1 and y > 0 and y < a.shape[0] - 1:
        around = a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1]
        out[y, x] = a[y, x] + 0.1 * a[y, x] * (around - 4.0 * a[y, x])


Points = wp.array(dtype=wp.vec3)


@wp.kernel
def particle_step(
    points: Points, neighbours: wp.array2d(dtype=int), counts: wp.array(dtype=int), out: Points
):
    i = wp.tid()
    force = wp.vec3()
    for k in range(counts[i]):
        gap = points[neighbours[i, k]] - points[i]
        force += gap * (1.0 - 0.5 / wp.length(gap))
    out[i] = points[i] + 0.01 * force


def backward_of(name, arguments, cotangent):
    """A function that runs the adjoint kernel, and gives the gradients that have added up."""
    kernel = globals()[name]
    arrays = [
        wp.array(x, parameter.type.dtype, device="cpu", requires_grad=x.dtype.kind == "f")
        for x, parameter in zip(arguments, kernel.adj.args, strict=True)
    ]
    threads = arrays[-1].shape[: 1 if name in ("layer_norm", "softmax") else 2]
    with wp.Tape() as tape:
        wp.launch(kernel, threads, arrays, device="cpu")
    seed = wp.array(cotangent, arrays[-1].dtype, device="cpu")

    def run():
        tape.backward(grads={arrays[-1]: seed})
        return [x.grad.numpy() for x in arrays[:-1] if x.grad]

    return run
