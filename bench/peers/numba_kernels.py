"""The formulas as Numba loops, parallel and with fast maths. Constants are kept in f32."""

from collections.abc import Callable
from typing import TypeVar, cast

import numpy as np
from numba import njit, prange
from numpy import float32 as f32

from bench.peers.python_peer import Array

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    jit = njit(parallel=True, fastmath=True, cache=True, error_model="numpy")
    return cast(Function, jit(function))


def helper(function: Function) -> Function:
    return cast(Function, njit(fastmath=True, error_model="numpy")(function))


@kernel
def saxpy(a: f32, x: Array, y: Array) -> None:
    for i in prange(len(x)):
        y[i] += a * x[i]


@kernel
def gelu(X: Array, bias: Array, Y: Array) -> None:
    for m in prange(len(X)):
        for n in range(len(bias)):
            h = X[m, n] + bias[n]
            Y[m, n] = h / (f32(1) + np.exp(f32(-1.5957691) * (h + f32(0.044715) * h * h * h)))


@kernel
def sum(x: Array, total: Array) -> None:
    running = f32(0)
    for i in prange(len(x)):
        running += x[i]
    total[0] = running


@kernel
def column_sum(X: Array, totals: Array) -> None:
    parts = np.zeros((16, len(totals)), f32)
    for part in prange(16):
        for m in range(part * len(X) // 16, (part + 1) * len(X) // 16):
            for n in range(len(totals)):
                parts[part, n] += X[m, n]
    totals[:] = parts.sum(axis=0)


@kernel
def argmax(X: Array, place: Array) -> None:
    for m in prange(len(X)):
        top, best = X[m, 0], 0
        for n in range(X.shape[1]):
            if X[m, n] > top:
                top, best = X[m, n], n
        place[m] = best


@kernel
def cumsum(X: Array, Y: Array) -> None:
    for m in prange(len(X)):
        running = f32(0)
        for n in range(X.shape[1]):
            running += X[m, n]
            Y[m, n] = running


@helper
def _mean(x: Array) -> f32:
    total = f32(0)
    for n in range(len(x)):
        total += x[n]
    return total / f32(len(x))


@helper
def _mean_square(x: Array, centre: f32) -> f32:
    total = f32(0)
    for n in range(len(x)):
        total += (x[n] - centre) * (x[n] - centre)
    return total / f32(len(x))


@helper
def _top(x: Array) -> f32:
    top: f32 = x[0]
    for n in range(len(x)):
        top = x[n] if x[n] > top else top
    return top


@helper
def _softmax(x: Array, y: Array) -> None:
    top, total = _top(x), f32(0)
    for n in range(len(x)):
        y[n] = np.exp(x[n] - top)
        total += y[n]
    for n in range(len(x)):
        y[n] /= total


@kernel
def variance(X: Array, spread: Array) -> None:
    for m in prange(len(X)):
        spread[m] = _mean_square(X[m], _mean(X[m]))


@kernel
def softmax(X: Array, Y: Array) -> None:
    for m in prange(len(X)):
        _softmax(X[m], Y[m])


@kernel
def layer_norm(X: Array, gain: Array, bias: Array, Y: Array) -> None:
    for m in prange(len(X)):
        centre = _mean(X[m])
        scale = f32(1) / np.sqrt(_mean_square(X[m], centre) + f32(1e-5))
        for n in range(len(gain)):
            Y[m, n] = (X[m, n] - centre) * scale * gain[n] + bias[n]


@kernel
def rms_norm(X: Array, gain: Array, Y: Array) -> None:
    for m in prange(len(X)):
        scale = f32(1) / np.sqrt(_mean_square(X[m], f32(0)) + f32(1e-5))
        for n in range(len(gain)):
            Y[m, n] = X[m, n] * scale * gain[n]


@kernel
def log_sum_exp(X: Array, y: Array) -> None:
    for m in prange(len(X)):
        top, total = _top(X[m]), f32(0)
        for n in range(X.shape[1]):
            total += np.exp(X[m, n] - top)
        y[m] = top + np.log(total)


@helper
def _squared_distances(point: Array, columns: Array, squares: Array) -> None:
    """To each column, so that the innermost loop is the long one."""
    squares[:] = 0
    for d in range(len(point)):
        coordinate = point[d]
        for j in range(len(squares)):
            squares[j] += (coordinate - columns[d, j]) * (coordinate - columns[d, j])


@kernel
def distances(A: Array, B: Array, distance: Array) -> None:
    columns = B.T.copy()
    for i in prange(len(A)):
        _squared_distances(A[i], columns, distance[i])
        for j in range(len(B)):
            distance[i, j] = np.sqrt(distance[i, j])


@kernel
def nearest_centroid(points: Array, centroids: Array, label: Array) -> None:
    columns = centroids.T.copy()
    for i in prange(len(points)):
        squares = np.empty(len(centroids), f32)
        _squared_distances(points[i], columns, squares)
        least, best = squares[0], 0
        for c in range(len(squares)):
            if squares[c] < least:
                least, best = squares[c], c
        label[i] = best


@kernel
def nbody(x: Array, y: Array, z: Array, mass: Array, ax: Array, ay: Array, az: Array) -> None:
    for i in prange(len(x)):
        sx, sy, sz = f32(0), f32(0), f32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            inverse = f32(1) / np.sqrt(dx * dx + dy * dy + dz * dz + f32(0.01))
            pull = mass[j] * inverse * inverse * inverse
            sx, sy, sz = sx + dx * pull, sy + dy * pull, sz + dz * pull
        ax[i], ay[i], az[i] = sx, sy, sz


@helper
def _relax(x: Array, offset: f32, y: Array) -> None:
    for i in range(len(y)):
        y[i] = min(y[i], x[i] + offset)


@kernel
def min_plus(A: Array, B: Array, C: Array) -> None:
    for m in prange(len(A)):
        for n in range(C.shape[1]):
            C[m, n] = A[m, 0] + B[0, n]
        for k in range(len(B)):
            _relax(B[k], A[m, k], C[m])


@helper
def _transpose_strip(X: Array, Y: Array, first: int) -> None:
    for m0 in range(0, len(X), 8):
        for n in range(first, min(first + 16, len(Y))):
            for m in range(m0, min(m0 + 8, len(X))):
                Y[n, m] = X[m, n]


@kernel
def transpose(X: Array, Y: Array) -> None:
    for strip in prange((len(Y) + 15) // 16):
        _transpose_strip(X, Y, strip * 16)


@kernel
def aos_to_soa(points: Array, x: Array, y: Array, z: Array) -> None:
    for i in prange(len(x)):
        x[i], y[i], z[i] = points[i, 0], points[i, 1], points[i, 2]


@kernel
def nchw_to_nhwc(X: Array, Y: Array) -> None:
    N, C, H, W = X.shape
    for h in prange(H):
        for n in range(N):
            for w in range(W):
                for c in range(C):
                    Y[n, h, w, c] = X[n, c, h, w]


@kernel
def stencil1d(x: Array, taps: Array, y: Array) -> None:
    a, b, c, d, e = taps[0], taps[1], taps[2], taps[3], taps[4]
    # Over slices, where Numba can see that no subscript is negative, and vectorises.
    for block in prange((len(y) + 4095) // 4096):
        u, out = x[block * 4096 :], y[block * 4096 : block * 4096 + 4096]
        for i in range(len(out)):
            out[i] = a * u[i] + b * u[i + 1] + c * u[i + 2] + d * u[i + 3] + e * u[i + 4]


@helper
def _cross(row: Array, centre: f32, side: f32, ends: f32, out: Array) -> None:
    """Adds a row and its neighbours along it; `ends` weighs each end in place of what it lacks."""
    for x in range(len(row) - 2):
        out[x + 1] += centre * row[x + 1] + side * (row[x] + row[x + 2])
    out[0] += (centre + ends) * row[0] + side * row[1]
    out[-1] += (centre + ends) * row[-1] + side * row[-2]


@kernel
def stencil2d(U: Array, V: Array) -> None:
    H, W = U.shape
    for row in prange(H):
        y = int(np.int64(row))  # the loop's own index is unsigned
        up, down = U[max(y - 1, 0)], U[min(y + 1, H - 1)]
        for x in range(W):
            V[y, x] = f32(0.125) * (up[x] + down[x])
        _cross(U[y], f32(0.5), f32(0.125), f32(0.125), V[y])


@kernel
def stencil3d(U: Array, V: Array) -> None:
    D, H, W = U.shape
    for plane in prange(D):
        z = int(np.int64(plane))
        for y in range(H):
            a, b = U[max(z - 1, 0), y], U[min(z + 1, D - 1), y]
            c, d = U[z, max(y - 1, 0)], U[z, min(y + 1, H - 1)]
            for x in range(W):
                V[z, y, x] = -(a[x] + b[x] + c[x] + d[x])
            # A missing neighbour was read as the row itself, which is now added back.
            missing = (z == 0) + (z == D - 1) + (y == 0) + (y == H - 1)
            _cross(U[z, y], f32(6 + missing), f32(-1), f32(0), V[z, y])


@helper
def _box_sums(rows: Array, scale: f32, out: Array) -> None:
    a, b, c = rows[0], rows[1], rows[2]
    for x in range(len(out)):
        top = a[x] + a[x + 1] + a[x + 2]
        out[x] = scale * (top + b[x] + b[x + 1] + b[x + 2] + c[x] + c[x + 1] + c[x + 2])


@kernel
def blur(image: Array, blurred: Array) -> None:
    for y in prange(len(blurred)):
        _box_sums(image[y:], f32(1 / 9), blurred[y])


@helper
def _harris_strip(image: Array, response: Array) -> None:
    H, W = response.shape
    xx, yy, xy = np.empty((3, W + 2), f32), np.empty((3, W + 2), f32), np.empty((3, W + 2), f32)
    sxx, syy, sxy = np.empty(W, f32), np.empty(W, f32), np.empty(W, f32)
    for y in range(H + 2):
        a, b, c, ring = image[y], image[y + 1], image[y + 2], y % 3
        for x in range(W + 2):
            gx = a[x + 2] - a[x] + f32(2) * (b[x + 2] - b[x]) + c[x + 2] - c[x]
            gy = c[x] - a[x] + f32(2) * (c[x + 1] - a[x + 1]) + c[x + 2] - a[x + 2]
            xx[ring, x], yy[ring, x], xy[ring, x] = gx * gx, gy * gy, gx * gy
        if y >= 2:
            _box_sums(xx, f32(1), sxx)
            _box_sums(yy, f32(1), syy)
            _box_sums(xy, f32(1), sxy)
            out = response[y - 2]
            for x in range(W):
                trace = sxx[x] + syy[x]
                out[x] = sxx[x] * syy[x] - sxy[x] * sxy[x] - f32(0.04) * trace * trace


@kernel
def harris(image: Array, response: Array) -> None:
    for strip in prange((len(response) + 63) // 64):
        top = strip * 64
        _harris_strip(image[top : top + 68], response[top : top + 64])


@helper
def _add_scaled(x: Array, scale: f32, y: Array) -> None:
    for i in range(len(y)):
        y[i] += scale * x[i]


@helper
def _inside(taps: int, start: int, length: int) -> range:
    return range(max(0, -start), min(taps, length - start))


@kernel
def conv2d_nchw(R: int, S: int, stride: int, pad: int, X: Array, filters: Array, Y: Array) -> None:
    """For a stride of 1, on a padded copy whose planes are taken as single rows."""
    N, C, H, W = X.shape
    K, P, Q = Y.shape[1:]
    width = W + 2 * pad
    padded = np.zeros((N, C, H + 2 * pad, width), f32)
    padded[:, :, pad : pad + H, pad : pad + W] = X
    planes = padded.reshape(N, C, (H + 2 * pad) * width)
    for k in prange(K):
        for n in range(N):
            total = np.zeros(P * width, f32)
            used = total[: (P - 1) * width + Q]
            for c, r, s in np.ndindex(C, R, S):
                _add_scaled(planes[n, c, r * width + s :], filters[k, c, r, s], used)
            for p, q in np.ndindex(P, Q):
                Y[n, k, p, q] = total[p * width + q]


@kernel
def conv2d_nhwc(R: int, S: int, stride: int, pad: int, X: Array, filters: Array, Y: Array) -> None:
    N, P, Q, K = Y.shape
    for p in prange(P):
        for n, q in np.ndindex(N, Q):
            top, left, out = stride * p - pad, stride * q - pad, Y[n, p, q]
            for k in range(K):
                out[k] = 0
            for r in _inside(R, top, X.shape[1]):
                for s in _inside(S, left, X.shape[2]):
                    for c in range(X.shape[3]):
                        _add_scaled(filters[r, s, c], X[n, top + r, left + s, c], out)


@kernel
def depthwise(R: int, S: int, stride: int, pad: int, X: Array, filters: Array, Y: Array) -> None:
    N, P, Q, C = Y.shape
    for p in prange(P):
        for n, q in np.ndindex(N, Q):
            top, left, out = stride * p - pad, stride * q - pad, Y[n, p, q]
            for c in range(C):
                out[c] = 0
            for r in _inside(R, top, X.shape[1]):
                for s in _inside(S, left, X.shape[2]):
                    pixel = X[n, top + r, left + s]
                    for c in range(C):
                        out[c] += pixel[c] * filters[r, s, c]


@kernel
def max_pool(R: int, S: int, stride: int, pad: int, X: Array, Y: Array) -> None:
    N, P, Q, C = Y.shape
    for p in prange(P):
        for n, q in np.ndindex(N, Q):
            top, left, out = stride * p - pad, stride * q - pad, Y[n, p, q]
            for c in range(C):
                out[c] = -3e38
            for r in _inside(R, top, X.shape[1]):
                for s in _inside(S, left, X.shape[2]):
                    pixel = X[n, top + r, left + s]
                    for c in range(C):
                        old, new = out[c], pixel[c]
                        out[c] = new if new > old else old


@kernel
def attention(Q: Array, K: Array, V: Array, Y: Array) -> None:
    H, T, D = Q.shape
    for h in prange(H):
        keys, scores, weights = K[h].T.copy(), np.empty(T, f32), np.empty(T, f32)
        for i in range(T):
            for j in range(T):
                scores[j] = 0
            for d in range(D):
                _add_scaled(keys[d], Q[h, i, d] * f32(D**-0.5), scores)
            _softmax(scores, weights)
            for d in range(D):
                Y[h, i, d] = 0
            for j in range(T):
                _add_scaled(V[h, j], weights[j], Y[h, i])
