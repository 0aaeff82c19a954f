"""The formulas as Halide algorithms, with no schedules. Halide's first subscript is contiguous.

Each function takes the sizes and the inputs, and gives an expression, or a list of them, for the
outputs at the subscripts x, y, z, w.
"""

from collections.abc import Callable
from typing import Any

import halide as hl

Expr = Any
Func = Any
Sizes = dict[str, int]

x, y, z, w = (hl.Var(name) for name in "xyzw")


def _over(*extents: int) -> Any:
    return hl.RDom([(0, extent) for extent in extents])


def _stage(value: Expr, *indices: Any) -> Func:
    stage = hl.Func()
    stage[indices] = value
    return stage


def _fold(merge: Callable[[Expr, Expr], Expr], start: float, term: Expr, *indices: Any) -> Func:
    """A reduction as a stage of its own, which leaves an autoscheduler the most freedom."""
    stage = _stage(hl.f32(start), *indices)
    stage[indices] = merge(stage[indices], term)
    return stage


def _sum(term: Expr, *indices: Any) -> Func:
    return _fold(lambda a, b: a + b, 0, term, *indices)


def _max(term: Expr, *indices: Any) -> Func:
    return _fold(hl.max, -3e38, term, *indices)


def _along_rows(fold: Callable[..., Func], length: int, term: Callable[[Expr], Expr]) -> Func:
    """In lanes and then across them, since no autoscheduler splits a reduction by itself."""
    lanes = 32
    partial = fold(term(_over(length // lanes).x * lanes + x), x, y)
    return fold(partial[_over(lanes).x, y], y)


def saxpy(_: Sizes, a: float, X: Func, Y: Func) -> Expr:
    return hl.f32(a) * X[x] + Y[x]


def gelu(_: Sizes, X: Func, bias: Func) -> Expr:
    h = X[x, y] + bias[x]
    return h / (1 + hl.exp(hl.f32(-1.5957691) * (h + hl.f32(0.044715) * h * h * h)))


def sum(sizes: Sizes, X: Func) -> Expr:
    length = sizes["N"] // 1024
    rows = _along_rows(_sum, length, lambda n: X[y * length + n])
    return _sum(rows[_over(1024).x], x)[x]


def column_sum(sizes: Sizes, X: Func) -> Expr:
    parts = _sum(X[x, y * 32 + _over(32).x], x, y)
    return _sum(parts[x, _over(sizes["M"] // 32).x], x)[x]


def argmax(sizes: Sizes, X: Func) -> Expr:
    return hl.argmax(X[_over(sizes["N"]).x, x])[0]


def cumsum(sizes: Sizes, X: Func) -> Expr:
    running, n = _stage(X[x, y], x, y), hl.RDom([(1, sizes["N"] - 1)]).x
    running[n, y] = running[n - 1, y] + running[n, y]
    return running[x, y]


def _moments(N: int, X: Func) -> tuple[Func, Func]:
    centre = _stage(_along_rows(_sum, N, lambda n: X[n, y])[y] / N, y)
    squares = _along_rows(_sum, N, lambda n: (X[n, y] - centre[y]) * (X[n, y] - centre[y]))
    return centre, _stage(squares[y] / N, y)


def variance(sizes: Sizes, X: Func) -> Expr:
    return _moments(sizes["N"], X)[1][x]


def _exponentials(N: int, X: Func) -> tuple[Func, Func, Func]:
    top = _along_rows(_max, N, lambda n: X[n, y])
    e = _stage(hl.exp(X[x, y] - top[y]), x, y)
    return top, e, _along_rows(_sum, N, lambda n: e[n, y])


def softmax(sizes: Sizes, X: Func) -> Expr:
    _, e, total = _exponentials(sizes["N"], X)
    return e[x, y] / total[y]


def layer_norm(sizes: Sizes, X: Func, gain: Func, bias: Func) -> Expr:
    centre, spread = _moments(sizes["N"], X)
    scale = _stage(1 / hl.sqrt(spread[y] + hl.f32(1e-5)), y)
    return (X[x, y] - centre[y]) * scale[y] * gain[x] + bias[x]


def rms_norm(sizes: Sizes, X: Func, gain: Func) -> Expr:
    squares = _along_rows(_sum, sizes["N"], lambda n: X[n, y] * X[n, y])
    return X[x, y] * _stage(1 / hl.sqrt(squares[y] / sizes["N"] + hl.f32(1e-5)), y)[y] * gain[x]


def log_sum_exp(sizes: Sizes, X: Func) -> Expr:
    top, _, total = _exponentials(sizes["N"], X)
    return top[x] + hl.log(total[x])


def _squared_distances(D: int, A: Func, B: Func) -> Func:
    d, columns = _over(D).x, _stage(B[y, x], x, y)
    difference = A[d, y] - columns[x, d]
    return _sum(difference * difference, x, y)


def distances(sizes: Sizes, A: Func, B: Func) -> Expr:
    return hl.sqrt(_squared_distances(sizes["D"], A, B)[x, y])


def nearest_centroid(sizes: Sizes, points: Func, centroids: Func) -> Expr:
    return hl.argmin(_squared_distances(sizes["D"], centroids, points)[x, _over(sizes["K"]).x])[0]


def nbody(sizes: Sizes, X: Func, Y: Func, Z: Func, mass: Func) -> list[Expr]:
    j = _over(sizes["N"]).x
    dx, dy, dz = (axis[j] - axis[x] for axis in (X, Y, Z))
    inverse = 1 / hl.sqrt(dx * dx + dy * dy + dz * dz + hl.f32(0.01))
    pull = mass[j] * inverse * inverse * inverse
    total = _stage((hl.f32(0),) * 3, x)
    total[x] = tuple(total[x][i] + offset * pull for i, offset in enumerate((dx, dy, dz)))
    return [total[x][i] for i in range(3)]


def min_plus(sizes: Sizes, A: Func, B: Func) -> Expr:
    k = _over(sizes["K"]).x
    return _fold(hl.min, 3e38, A[k, y] + B[x, k], x, y)[x, y]


def transpose(_: Sizes, X: Func) -> Expr:
    return _stage(X[x, y], x, y)[y, x]


def aos_to_soa(_: Sizes, points: Func) -> list[Expr]:
    return [points[i, x] for i in range(3)]


def nchw_to_nhwc(_: Sizes, X: Func) -> Expr:
    return X[y, z, x, w]


def stencil1d(sizes: Sizes, X: Func, taps: Func) -> Expr:
    total = X[x] * taps[0]
    for r in range(1, sizes["R"]):
        total += X[x + r] * taps[r]
    return total


def stencil2d(_: Sizes, U: Func) -> Expr:
    u = hl.BoundaryConditions.repeat_edge(U)
    return u[x, y] / 2 + (u[x, y - 1] + u[x, y + 1] + u[x - 1, y] + u[x + 1, y]) / 8


def _padded(X: Func, value: float = 0) -> Func:
    return hl.BoundaryConditions.constant_exterior(X, hl.f32(value))


def stencil3d(_: Sizes, U: Func) -> Expr:
    u = _padded(U)
    across = u[x, y, z - 1] + u[x, y, z + 1] + u[x, y - 1, z] + u[x, y + 1, z]
    return 6 * u[x, y, z] - (across + u[x - 1, y, z] + u[x + 1, y, z])


def _box_sum(image: Func) -> Expr:
    across = _stage(image[x, y] + image[x + 1, y] + image[x + 2, y], x, y)
    return across[x, y] + across[x, y + 1] + across[x, y + 2]


def blur(_: Sizes, image: Func) -> Expr:
    return _box_sum(image) * hl.f32(1 / 9)


def harris(_: Sizes, image: Func) -> Expr:
    across = [image[x + 2, y + i] - image[x, y + i] for i in range(3)]
    down = [image[x + i, y + 2] - image[x + i, y] for i in range(3)]
    gx, gy = (_stage(a + 2 * b + c, x, y)[x, y] for a, b, c in (across, down))
    sxx, syy, sxy = (_box_sum(_stage(term, x, y)) for term in (gx * gx, gy * gy, gx * gy))
    return sxx * syy - sxy * sxy - hl.f32(0.04) * (sxx + syy) * (sxx + syy)


def _under(sizes: Sizes, place: Expr, tap: Expr) -> Expr:
    return sizes["STRIDE"] * place + tap - sizes["PAD"]


def conv2d_nchw(sizes: Sizes, X: Func, filters: Func) -> Expr:
    r = _over(sizes["S"], sizes["R"], sizes["C"])
    pixel = _padded(X)[_under(sizes, x, r.x), _under(sizes, y, r.y), r.z, w]
    return _sum(pixel * filters[r.x, r.y, r.z, z], x, y, z, w)[x, y, z, w]


def conv2d_nhwc(sizes: Sizes, X: Func, filters: Func) -> Expr:
    r = _over(sizes["C"], sizes["S"], sizes["R"])
    pixel = _padded(X)[r.x, _under(sizes, y, r.y), _under(sizes, z, r.z), w]
    return _sum(pixel * filters[x, r.x, r.y, r.z], x, y, z, w)[x, y, z, w]


def _window(sizes: Sizes, X: Func) -> dict[tuple[int, int], Expr]:
    taps = [(s, r) for r in range(sizes["R"]) for s in range(sizes["S"])]
    return {(s, r): X[x, _under(sizes, y, s), _under(sizes, z, r), w] for s, r in taps}


def depthwise(sizes: Sizes, X: Func, filters: Func) -> Expr:
    total = hl.f32(0)
    for (s, r), pixel in _window(sizes, _padded(X)).items():
        total += pixel * filters[x, s, r]
    return total


def max_pool(sizes: Sizes, X: Func) -> Expr:
    return hl.max(*_window(sizes, _padded(X, -3e38)).values())


def attention(sizes: Sizes, Q: Func, K: Func, V: Func) -> Expr:
    d, j = _over(sizes["D"]).x, _over(sizes["T"]).x
    keys = _stage(K[y, x, z] * hl.f32(sizes["D"] ** -0.5), x, y, z)
    score = _sum(Q[d, y, z] * keys[x, d, z], x, y, z)
    weight = _stage(hl.exp(score[x, y, z] - _max(score[j, y, z], y, z)[y, z]), x, y, z)
    mixed = _sum(weight[j, y, z] * V[x, j, z], x, y, z)
    return mixed[x, y, z] / _sum(weight[j, y, z], y, z)[y, z]
