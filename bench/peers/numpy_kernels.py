"""The formulas in NumPy: whole-array operations, in place or through BLAS where that helps."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bench.peers.python_peer import Array

BLOCK = 64  # rows at a time, where a whole temporary would be far larger than the cache


def _blocks(count: int) -> Iterator[slice]:
    return (slice(first, first + BLOCK) for first in range(0, count, BLOCK))


def matmul(A: Array, B: Array, C: Array) -> None:
    np.matmul(A, B, out=C)


def saxpy(a: np.float32, x: Array, y: Array) -> None:
    y += a * x


def gelu(X: Array, bias: Array, Y: Array) -> None:
    h = X + bias
    np.multiply(0.5 * h, 1 + np.tanh(0.7978846 * (h + 0.044715 * h * h * h)), out=Y)


def sum(x: Array, total: Array) -> None:
    total[0] = x.sum()


def column_sum(X: Array, totals: Array) -> None:
    X.sum(axis=0, out=totals)


def argmax(X: Array, place: Array) -> None:
    place[:] = X.argmax(axis=1)


def cumsum(X: Array, Y: Array) -> None:
    X.cumsum(axis=1, out=Y)


def variance(X: Array, spread: Array) -> None:
    X.var(axis=1, out=spread)


def softmax(X: Array, Y: Array) -> None:
    np.subtract(X, X.max(axis=1, keepdims=True), out=Y)
    np.exp(Y, out=Y)
    Y /= Y.sum(axis=1, keepdims=True)


def rms_norm(X: Array, gain: Array, Y: Array) -> None:
    squares = np.einsum("mn,mn->m", X, X)[:, None]
    np.multiply(X, 1 / np.sqrt(squares / X.shape[1] + 1e-5), out=Y)
    Y *= gain


def layer_norm(X: Array, gain: Array, bias: Array, Y: Array) -> None:
    np.subtract(X, X.mean(axis=1, keepdims=True), out=Y)
    rms_norm(Y, gain, Y)
    Y += bias


def log_sum_exp(X: Array, y: Array) -> None:
    top = X.max(axis=1)
    shifted = X - top[:, None]
    y[:] = top + np.log(np.exp(shifted, out=shifted).sum(axis=1))


def distances(A: Array, B: Array, distance: Array) -> None:
    """By a matrix product, as scikit-learn does it; less accurate for close points."""
    np.matmul(-2 * A, B.T, out=distance)
    distance += np.einsum("id,id->i", A, A)[:, None]
    distance += np.einsum("jd,jd->j", B, B)
    np.sqrt(np.maximum(distance, 0, out=distance), out=distance)


def nearest_centroid(points: Array, centroids: Array, label: Array) -> None:
    scores = points @ (-2 * centroids.T)
    scores += np.einsum("cd,cd->c", centroids, centroids)
    label[:] = scores.argmin(axis=1)


def nbody(x: Array, y: Array, z: Array, mass: Array, *accelerations: Array) -> None:
    for rows in _blocks(len(x)):
        dx, dy, dz = (axis - axis[rows, None] for axis in (x, y, z))
        square = dx * dx + dy * dy + dz * dz + 0.01
        pull = mass / (square * np.sqrt(square))
        for acceleration, offset in zip(accelerations, (dx, dy, dz), strict=True):
            acceleration[rows] = np.einsum("ij,ij->i", offset, pull)


def min_plus(A: Array, B: Array, C: Array) -> None:
    for row, result in zip(A, C, strict=True):
        (row[:, None] + B).min(axis=0, out=result)


def transpose(X: Array, Y: Array) -> None:
    for rows in _blocks(len(X)):
        Y[:, rows] = X[rows].T


def aos_to_soa(points: Array, x: Array, y: Array, z: Array) -> None:
    x[:], y[:], z[:] = points.T


def nchw_to_nhwc(X: Array, Y: Array) -> None:
    Y[:] = X.transpose(0, 2, 3, 1)


def stencil1d(x: Array, taps: Array, y: Array) -> None:
    y[:] = np.correlate(x, taps)


def stencil2d(U: Array, V: Array) -> None:
    u = np.pad(U, 1, mode="edge")
    np.add(0.5 * U, 0.125 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]), out=V)


def stencil3d(U: Array, V: Array) -> None:
    np.multiply(U, 6, out=V)
    for axis in range(3):
        u, v = U.swapaxes(0, axis), V.swapaxes(0, axis)
        v[1:] -= u[:-1]
        v[:-1] -= u[1:]


def _box_sum(image: Array) -> Array:
    across = image[:, :-2] + image[:, 1:-1] + image[:, 2:]
    total: Array = across[:-2] + across[1:-1] + across[2:]
    return total


def blur(image: Array, blurred: Array) -> None:
    np.multiply(_box_sum(image), 1 / 9, out=blurred)


def harris(image: Array, response: Array) -> None:
    across, down = image[:, 2:] - image[:, :-2], image[2:] - image[:-2]
    gx = across[:-2] + 2 * across[1:-1] + across[2:]
    gy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    sxx, syy, sxy = _box_sum(gx * gx), _box_sum(gy * gy), _box_sum(gx * gy)
    np.subtract(sxx * syy - sxy * sxy, 0.04 * (sxx + syy) ** 2, out=response)


def _windows(X: Array, taps: tuple[int, ...], stride: int, pad: int, value: float = 0) -> Array:
    """Of a channels-last image, indexed [n, p, q, c, r, s]."""
    padded = np.pad(X, [(0, 0), (pad, pad), (pad, pad), (0, 0)], constant_values=value)
    return sliding_window_view(padded, taps, axis=(1, 2))[:, ::stride, ::stride]


def conv2d_nchw(R: int, S: int, stride: int, pad: int, X: Array, filters: Array, Y: Array) -> None:
    windows = _windows(X.transpose(0, 2, 3, 1), (R, S), stride, pad)
    Y[:] = np.tensordot(filters, windows, ((1, 2, 3), (3, 4, 5))).swapaxes(0, 1)


def conv2d_nhwc(R: int, S: int, stride: int, pad: int, X: Array, filters: Array, Y: Array) -> None:
    Y[:] = np.tensordot(_windows(X, (R, S), stride, pad), filters, ((4, 5, 3), (0, 1, 2)))


def depthwise(R: int, S: int, stride: int, pad: int, X: Array, filters: Array, Y: Array) -> None:
    np.einsum("npqcrs,rsc->npqc", _windows(X, (R, S), stride, pad), filters, out=Y)


def max_pool(R: int, S: int, stride: int, pad: int, X: Array, Y: Array) -> None:
    windows = _windows(X, (R, S), stride, pad, -np.inf)
    Y.fill(-np.inf)
    for r, s in np.ndindex(R, S):
        np.maximum(Y, windows[..., r, s], out=Y)


def attention(Q: Array, K: Array, V: Array, Y: Array) -> None:
    for queries, keys, values, result in zip(Q, K, V, Y, strict=True):
        scores = (queries * Q.shape[2] ** -0.5) @ keys.T
        softmax(scores, scores)
        np.matmul(scores, values, out=result)
