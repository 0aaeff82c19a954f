"""Scatters and gathers as Numba loops, with a private copy of the results for each further thread.

Subscripts are unsigned, which spares Numba its test for negative ones.
"""

import numpy as np
from numba import config, prange
from numpy import float32 as f32
from numpy import uint64 as u64

from bench.peers.numba_kernels import helper, kernel
from bench.peers.python_peer import Array

# An argument, since compiled code is cached for all counts of threads.
PARTS = int(config.NUMBA_NUM_THREADS)


@helper
def _share(values: Array, part: int, parts: int) -> Array:
    return values[part * len(values) // parts : (part + 1) * len(values) // parts]


@kernel
def _histogram(x: Array, counts: Array, parts: int) -> None:
    bins = len(counts)
    copies, scale = np.zeros((parts, bins + 16), np.int64), f32(bins / 2)
    for part in prange(parts):
        own, samples = copies[part], _share(x, part, parts)
        for i in range(len(samples)):
            place = (samples[i] + f32(1)) * scale
            if 0 <= place < bins:
                own[u64(np.int32(place))] += 1
    counts[:] = copies.sum(axis=0)[:bins]


@helper
def _add_weights(key: Array, weight: Array, total: Array) -> None:
    total[:] = 0
    for i in range(len(key)):
        if u64(key[i]) < u64(len(total)):
            total[u64(key[i])] += weight[i]


@kernel
def _bincount(key: Array, weight: Array, total: Array, spare: Array) -> None:
    parts = len(spare) + 1
    for part in prange(parts):
        own = total if part == 0 else spare[np.int64(part) - 1]
        _add_weights(_share(key, part, parts), _share(weight, part, parts), own)
    for copy in range(parts - 1):
        for b in prange(len(total)):
            total[b] += spare[copy, b]


@kernel
def _kmeans_update(points: Array, label: Array, centroids: Array, parts: int) -> None:
    clusters, length = centroids.shape
    sums, counts = (
        np.zeros((parts, clusters, length), f32),
        np.zeros((parts, clusters + 16), np.int64),
    )
    for part in prange(parts):
        own, labels = _share(points, part, parts), _share(label, part, parts)
        for i in range(len(labels)):
            c = u64(labels[i])
            if c < u64(clusters):
                counts[part, c] += 1
                for d in range(length):
                    sums[part, c, d] += own[i, d]
    centroids[:] = sums.sum(axis=0) / counts.sum(axis=0)[:clusters].reshape(clusters, 1)


_spares: dict[int, Array] = {}


def histogram(x: Array, counts: Array) -> None:
    _histogram(x, counts, PARTS)


def bincount(key: Array, weight: Array, total: Array) -> None:
    if len(total) not in _spares:
        _spares[len(total)] = np.empty((PARTS - 1, len(total)))
    _bincount(key, weight, total, _spares[len(total)])


def kmeans_update(points: Array, label: Array, centroids: Array) -> None:
    _kmeans_update(points, label, centroids, PARTS)


def assembly(element_matrix: Array, slot: Array, val: Array) -> None:
    bincount(slot.ravel(), element_matrix.ravel(), val)


@kernel
def embedding(token: Array, table: Array, Y: Array) -> None:
    for t in prange(len(token)):
        row = table[u64(token[t])]
        for d in range(len(row)):
            Y[t, d] = row[d]


@kernel
def embedding_bag(offset: Array, token: Array, table: Array, Y: Array) -> None:
    for b in prange(len(Y)):
        total = Y[b]
        total[:] = 0
        for t in range(offset[b], offset[b + 1]):
            row = table[u64(token[u64(t)])]
            for d in range(len(row)):
                total[d] += row[d]
