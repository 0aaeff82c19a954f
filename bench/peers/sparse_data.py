"""Writes the seeded matrices and keys of the sparse benchmarks into the folder that it is given.

The contestants get each array from a raw `.i32` file, and copt is tuned on the `.mtx` or `.npy`.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from numpy.typing import NDArray

Array = NDArray[Any]
ROWS = 2**16


def _grid_product(side: int, whole_cube: bool) -> Any:
    """The neighbours in a cube of points: all 27, or the 7 along the axes."""
    line = scipy.sparse.diags([1.0, 1.0, 1.0], [-1, 0, 1], (side, side))
    join = scipy.sparse.kron if whole_cube else scipy.sparse.kronsum
    return join(join(line, line, format="csr"), line, format="csr")


def _with_lengths(lengths: Array, columns: Array) -> Any:
    starts = np.concatenate([[0], np.cumsum(lengths)])
    matrix = scipy.sparse.csr_matrix((np.ones(len(columns)), columns, starts), (ROWS, ROWS))
    matrix.sort_indices()
    return matrix


def _matrices(random: np.random.Generator) -> dict[str, Any]:
    even = random.poisson(16, ROWS)
    skewed = np.minimum(random.pareto(1.3, ROWS) * 6, ROWS // 4).astype(np.int64)
    popular = random.permutation(ROWS)[(random.random(skewed.sum()) ** 3 * ROWS).astype(np.int64)]
    lopsided = random.poisson(8, ROWS)
    lopsided[ROWS // 3] = lopsided.sum()
    return {
        "stencil": _grid_product(64, False),
        "fem": scipy.sparse.kron(_grid_product(20, True), np.ones((3, 3)), format="csr"),
        "random": _with_lengths(even, random.integers(0, ROWS, even.sum())),
        "power-law": _with_lengths(skewed, popular),
        "one-long-row": _with_lengths(lopsided, random.integers(0, ROWS, lopsided.sum())),
    }


def _slots(side: int) -> Array:
    """For a square mesh of four-node elements: where each entry goes among the CSR values."""
    corner = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).ravel()
    nodes = corner[:, None] + np.array([0, 1, side + 1, side + 2])
    pairs = nodes[:, :, None] * (side + 1) ** 2 + nodes[:, None, :]
    return np.unique(pairs, return_inverse=True)[1].reshape(pairs.shape)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(1)
    for name, matrix in _matrices(random).items():
        matrix.indptr.astype(np.int32).tofile(folder / f"{name}-row.i32")
        matrix.indices.astype(np.int32).tofile(folder / f"{name}-col.i32")
        scipy.io.mmwrite(folder / f"{name}.mtx", matrix, field="pattern", symmetry="general")
    arrays = {f"keys-{bins}": random.integers(0, bins, 2**22) for bins in (2**10, 2**20)}
    arrays["labels"] = random.integers(0, 64, 2**17)
    arrays["slots"] = _slots(512)
    arrays["offsets"] = np.concatenate([[0], np.cumsum(random.integers(1, 64, 2**12))])
    arrays["tokens"] = random.integers(0, 2**18, arrays["offsets"][-1])
    for name, values in arrays.items():
        values.astype(np.int32).tofile(folder / f"{name}.i32")
        np.save(folder / f"{name}.npy", values.astype(np.int32))
    (folder / "complete").touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
