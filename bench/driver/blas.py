"""The BLAS libraries, as contestants of any program that loads one by its path."""

from collections.abc import Sequence
from pathlib import Path

from bench.driver.problem import Contestant, thread_choices
from bench.driver.workshop import PEER_SOURCES, Word, Workshop

LIBRARIES = {"OpenBLAS": "libopenblas.so.0", "BLIS": "libblis.so", "MKL": "libmkl_rt.so"}


def _mkl_holds_back() -> bool:
    cpu = Path("/proc/cpuinfo").read_text()
    return "GenuineIntel" not in cpu and " avx2" in cpu


def blas_contestants(
    workshop: Workshop,
    name: str,
    sources: Sequence[Word],
    methods: list[str],
    threads: int,
    compiler: str = "cc",
) -> list[Contestant]:
    library = workshop.library(name, LIBRARIES[name])
    if not library:
        return []
    builds = {"": sources}
    if name == "MKL" and _mkl_holds_back():
        builds[" on Intel's path"] = [*sources, PEER_SOURCES / "mkl_any_vendor.c", "-rdynamic"]
    return [
        Contestant(
            name,
            method + build,
            [workshop.program("blas", words, compiler), f"library={library}", f"method={method}"],
            count,
        )
        for build, words in builds.items()
        for method in methods
        for count in ([1] if method == "jit" else thread_choices(threads))
    ]
