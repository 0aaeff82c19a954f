"""Scatters and gathers by NumPy, and sparse products by SciPy's own loops, with no allocation."""

import numpy as np
from scipy.sparse import _sparsetools

from bench.peers.python_peer import Array


def histogram(x: Array, counts: Array) -> None:
    bins = ((x + np.float32(1)) * np.float32(len(counts) / 2)).astype(np.intp)
    counts[:] = np.bincount(bins, minlength=len(counts))[: len(counts)]


def bincount(key: Array, weight: Array, total: Array) -> None:
    total[:] = np.bincount(key, weight, len(total))


def kmeans_update(points: Array, label: Array, centroids: Array) -> None:
    wide, clusters = label.astype(np.intp), len(centroids)
    counts = np.bincount(wide, minlength=clusters)
    for d in range(points.shape[1]):
        centroids[:, d] = np.bincount(wide, points[:, d], clusters) / counts


def assembly(element_matrix: Array, slot: Array, val: Array) -> None:
    bincount(slot.ravel(), element_matrix.ravel(), val)


def embedding(token: Array, table: Array, Y: Array) -> None:
    np.take(table, token, axis=0, out=Y, mode="clip")  # the default mode goes through a buffer


def embedding_bag(offset: Array, token: Array, table: Array, Y: Array) -> None:
    np.add.reduceat(table.take(token, axis=0), offset[:-1], out=Y)


def spmv(row: Array, col: Array, val: Array, x: Array, y: Array) -> None:
    y.fill(0)
    _sparsetools.csr_matvec(len(y), len(x), row, col, val, x, y)


def spmm(row: Array, col: Array, val: Array, X: Array, Y: Array) -> None:
    Y.fill(0)
    _sparsetools.csr_matvecs(len(Y), len(X), X.shape[1], row, col, val, X.ravel(), Y.ravel())
