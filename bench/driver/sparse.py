"""The sections of bench/formulas whose reads or writes go where integer arrays say."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.driver import blas, kernel_peers
from bench.driver.kernels import Kernel
from bench.driver.problem import Array, BenchError, Contestant
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import PEER_SOURCES, Workshop, fingerprint, peers_python, run

MATRICES = ("stencil", "fem", "random", "power-law", "one-long-row")
DENSE_COLUMNS = 32

# Given the folder of the data: the kernel, and its `tune.data`.
Case = Callable[[Path], tuple[Kernel, dict[str, str]]]


def _data(workshop: Workshop) -> Path:
    """The seeded matrices and keys, as bench/peers/sparse_data.py writes them."""
    python = peers_python()
    folder = workshop.folder / f"sparse-{fingerprint([PEER_SOURCES / 'sparse_data.py'])}"
    if not python.exists():
        raise BenchError("its data needs NumPy and SciPy: run scripts/setup bench")
    if not (folder / "complete").exists():
        run([python, PEER_SOURCES / "sparse_data.py", folder])
    return folder


def _integers(folder: Path, name: str, *shape: int) -> Array:
    source = folder / f"{name}.i32"
    return Array(shape or (source.stat().st_size // 4,), type="i32", source=source)


def _product(spec: str, matrix: str, folder: Path) -> tuple[Kernel, dict[str, str]]:
    row, col = _integers(folder, f"{matrix}-row"), _integers(folder, f"{matrix}-col")
    M, dense = row.count - 1, {"D": DENSE_COLUMNS} if spec == "spmm" else {}
    shape = (M, *dense.values())
    arrays = [row, col, Array(col.shape), Array(shape), Array(shape, "out")]
    sizes = {"M": M, "N": M, "NNZ": col.count, **dense}
    kernel = Kernel(spec, sizes, arrays, 0, memory_bound=not dense)
    return kernel, dict.fromkeys(("row", "col"), f"{matrix}.mtx")


def _histogram(_folder: Path) -> tuple[Kernel, dict[str, str]]:
    N, bins = 2**22, 256
    arrays = [Array((N,)), Array((bins,), "out", "i64")]
    return Kernel("histogram", {"N": N, "BINS": bins}, arrays), {"x": "uniform(-1, 1)"}


def _bincount(bins: int, folder: Path) -> tuple[Kernel, dict[str, str]]:
    key = _integers(folder, f"keys-{bins}")
    arrays = [key, Array(key.shape, type="f64"), Array((bins,), "out", "f64")]
    sizes = {"N": key.count, "BINS": bins}
    return Kernel("bincount", sizes, arrays), {"key": f"keys-{bins}.npy"}


def _kmeans(folder: Path) -> tuple[Kernel, dict[str, str]]:
    label, K, D = _integers(folder, "labels"), 64, 32
    arrays = [Array((label.count, D)), label, Array((K, D), "out")]
    sizes = {"N": label.count, "K": K, "D": D}
    return Kernel("kmeans_update", sizes, arrays), {"label": "labels.npy"}


def _assembly(folder: Path) -> tuple[Kernel, dict[str, str]]:
    side = 512
    shape, stored = (side**2, 4, 4), (3 * side + 1) ** 2
    slot = _integers(folder, "slots", *shape)
    arrays = [Array(shape, type="f64"), slot, Array((stored,), "out", "f64")]
    return Kernel("assembly", {"E": side**2, "NNZ": stored}, arrays), {"slot": "slots.npy"}


def _embedding(bags: bool, folder: Path) -> tuple[Kernel, dict[str, str]]:
    token, V, D = _integers(folder, "tokens"), 2**18, 64
    sizes, table = {"T": token.count, "V": V, "D": D}, Array((V, D))
    if not bags:
        arrays = [token, table, Array((token.count, D), "out")]
        return Kernel("embedding", sizes, arrays), {"token": "tokens.npy"}
    offset = _integers(folder, "offsets")
    arrays = [offset, token, table, Array((offset.count - 1, D), "out")]
    data = {"token": "tokens.npy", "offset": "offsets.npy"}
    return Kernel("embedding_bag", {"B": offset.count - 1, **sizes}, arrays), data


def _peer(name: str, workshop: Workshop, threads: int) -> list[Contestant]:
    if name == "MKL":
        sources = [PEER_SOURCES / "mkl_sparse.c"]
        return blas.blas_contestants(workshop, name, sources, ["inspected", "plain"], threads)
    module = "sparse_numba" if name == "Numba" else "sparse_numpy"
    return kernel_peers.python_module(name, module, workshop, threads)


def _race(case: Case, peers: tuple[str, ...], workshop: Workshop, setting: Setting) -> Measurement:
    folder = _data(workshop)
    kernel, data = case(folder)
    paths = {
        name: folder / value if (folder / value).exists() else value for name, value in data.items()
    }
    kernel = replace(kernel, data={name: str(value) for name, value in paths.items()})
    others = [each for peer in peers for each in _peer(peer, workshop, setting.threads)]
    others += kernel_peers.bandwidth(kernel, workshop, setting.threads)
    problem = kernel.problem()
    return lambda: workshop.race(problem, [*others, kernel.copt(workshop, setting.threads)])


def _section(name: str, title: str, cases: dict[str, Case], *peers: str) -> Section:
    rows = [Row(label, partial(_race, case, peers)) for label, case in cases.items()]
    return Section(name, title, rows, peers, (kernel_peers.BANDWIDTH,))


def sections() -> list[Section]:
    scatters: dict[str, Case] = {"histogram": _histogram}
    scatters |= {f"bincount-{bins}": partial(_bincount, bins) for bins in (2**10, 2**20)}
    scatters |= {"kmeans_update": _kmeans, "assembly": _assembly}
    gathers: dict[str, Case] = {
        "embedding": partial(_embedding, False),
        "embedding_bag": partial(_embedding, True),
    }
    titles = {"spmv": "CSR times vector", "spmm": f"CSR times {DENSE_COLUMNS} columns"}
    products = [
        _section(spec, title, {m: partial(_product, spec, m) for m in MATRICES}, "MKL", "SciPy")
        for spec, title in titles.items()
    ]
    return [
        _section("scatters", "Scatters", scatters, "Numba", "NumPy"),
        *products,
        _section("gathers", "Gathers", gathers, "Numba", "NumPy"),
    ]
