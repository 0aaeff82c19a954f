"""The contestants for a formula. Each function gives none if its peer is unwanted or missing."""

import importlib.util
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from bench.driver import blas
from bench.driver.kernels import Kernel
from bench.driver.problem import ROOT, BenchError, Contestant, thread_choices
from bench.driver.workshop import (
    CALL_SOURCE,
    PEER_SOURCES,
    Word,
    Workshop,
    cpu_name,
    dependency_folder,
    fingerprint,
    peers_python,
    run,
)

PLAIN, BANDWIDTH = "-O2", "bandwidth"
CLANG = "clang-19"
AUTOSCHEDULERS = ("Adams2019", "Mullapudi2016", "Li2018")
# Adams2019 searches a convolution for minutes. Past this much CPU time it gets a narrower beam.
AUTOSCHEDULING_SECONDS = 20


def _python(workshop: Workshop, peer: str) -> Path | None:
    """The one that scripts/setup made, or else this one if it has the peer."""
    python = peers_python()
    if not python.exists() and importlib.util.find_spec(peer.lower()):
        python = Path(sys.executable)
    return python if workshop.wants(peer) and python.exists() else None


def _clang_options(threads: int) -> list[Word] | None:
    options: list[Word] = ["-O3", "-march=native", "-ffast-math", "-fveclib=libmvec"]
    openmp = dependency_folder() / "peers/lib/libomp.so"
    if not shutil.which(CLANG) or (threads > 1 and not openmp.exists()):
        return None
    if threads > 1:
        options += ["-fopenmp", f"-L{openmp.parent}", f"-Wl,-rpath,{openmp.parent}"]
    return options


def _loops(kernel: Kernel) -> list[Word]:
    sizes = ", ".join(str(size) for size in kernel.sizes.values())
    call = f"-DCALL=(loops_{kernel.name}({sizes}, {kernel.c_arguments()}), 0)"
    return [call, "-include", PEER_SOURCES / "loops_structured.h", CALL_SOURCE]


def plain_loops(kernel: Kernel, workshop: Workshop, _threads: int) -> list[Contestant]:
    if not workshop.wants(PLAIN):
        return []
    return [Contestant(PLAIN, "cc", [workshop.program("loops", _loops(kernel))], 1)]


def clang(kernel: Kernel, workshop: Workshop, threads: int) -> list[Contestant]:
    options = _clang_options(threads)
    if not options or not workshop.wants("clang"):
        return []
    program = workshop.program("loops", [*options, *_loops(kernel)], CLANG)
    return [Contestant("clang", "loops", [program], threads)]


def bandwidth(kernel: Kernel, workshop: Workshop, threads: int) -> list[Contestant]:
    options = _clang_options(threads)
    if not options or not kernel.memory_bound or not workshop.wants(BANDWIDTH):
        return []
    program = workshop.program("stream", [*options, PEER_SOURCES / "stream.c"], CLANG)
    ways = [[f"stores={kind}", f"split={n}"] for kind in ("cached", "streaming") for n in (1, 2, 4)]
    return [
        Contestant(BANDWIDTH, " ".join(way), [program, *way], threads, checked=False)
        for way in ways
    ]


def onednn(kernel: Kernel, workshop: Workshop, threads: int) -> list[Contestant]:
    program = workshop.onednn_program("onednn_formulas.c")
    if not program:
        return []
    has_filters = kernel.derived and len(kernel.arrays) == 3
    return [
        Contestant("oneDNN", f"reordering {free}", [program, f"free={free}"], count)
        for free in (("filters", "everything", "nothing") if has_filters else ("nothing",))
        for count in thread_choices(threads)
    ]


def python_peer(python: Path, peer: str, workshop: Workshop, threads: int) -> Contestant:
    command = [str(python), "-m", "bench.peers.python_peer", f"harness={workshop.harness()}"]
    command.append(f"module=bench.peers.{peer.lower()}_kernels")
    environment = {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(workshop.folder / "numba")}
    return Contestant(peer, "python", command, threads, environment)


def python_module(peer: str, module: str, workshop: Workshop, threads: int) -> list[Contestant]:
    """The kernels of one module of bench/peers. Of these peers only Numba has threads."""
    python = _python(workshop, peer)
    if not python:
        return []
    counts = thread_choices(threads) if peer == "Numba" else [1]
    found = [python_peer(python, peer, workshop, count) for count in counts]
    return [replace(c, command=[*c.command, f"module=bench.peers.{module}"]) for c in found]


def numpy(_kernel: Kernel, workshop: Workshop, threads: int) -> list[Contestant]:
    python = _python(workshop, "NumPy")
    return [python_peer(python, "NumPy", workshop, threads)] if python else []


def numba(kernel: Kernel, workshop: Workshop, threads: int) -> list[Contestant]:
    python = _python(workshop, "Numba")
    if not python:
        return []
    contestant = python_peer(python, "Numba", workshop, threads)
    source = PEER_SOURCES / "numba_kernels.py"
    cached = workshop.folder / "numba" / f"{kernel.name}-{source.stat().st_mtime_ns}"
    if not cached.exists():
        run(contestant.command + kernel.problem().arguments(), contestant.environment)
        cached.touch()
    return [contestant]


def _halide_pipeline(python: Path, arguments: list[str]) -> Path:
    """Autoscheduling is slow, so its results, and its refusals, are kept for all checkouts."""
    sources = [PEER_SOURCES / "halide_kernels.py", PEER_SOURCES / "halide_compile.py"]
    installed = python.parents[1] / ".installed"
    folder = (
        dependency_folder() / "halide" / fingerprint([*sources, installed, cpu_name(), *arguments])
    )
    if not (folder / "kernel.h").exists() and not (folder / "refusal.txt").exists():
        folder.mkdir(parents=True, exist_ok=True)
        command = [str(python), "-m", "bench.peers.halide_compile", f"folder={folder}", *arguments]
        try:
            run(["prlimit", f"--cpu={AUTOSCHEDULING_SECONDS}", *command], {"PYTHONPATH": str(ROOT)})
        except BenchError as error:
            (folder / "refusal.txt").write_text(str(error))
    return folder


def halide(kernel: Kernel, workshop: Workshop, threads: int) -> list[Contestant]:
    python = _python(workshop, "Halide")
    if not python:
        return []
    found = []
    for scheduler in AUTOSCHEDULERS:
        arguments = [f"scheduler={scheduler}", f"threads={threads}", *kernel.problem().arguments()]
        folder, variant = _halide_pipeline(python, arguments), scheduler
        if scheduler == "Adams2019" and not (folder / "kernel.h").exists():
            folder = _halide_pipeline(python, [*arguments, "beam_size=2"])
            variant += " with a beam of 2"
        if (folder / "kernel.h").exists():
            words: list[Word] = ["-DCALL=kernel(arrays)", "-include", folder / "kernel.h"]
            program = workshop.program("halide", [*words, CALL_SOURCE, folder / "libpipeline.a"])
            found.append(Contestant("Halide", variant, [program], threads))
        else:
            print(f"Halide's {scheduler} refused {kernel.name}: see {folder}", file=sys.stderr)
    return found


def separate_calls(_kernel: Kernel, workshop: Workshop, threads: int) -> list[Contestant]:
    """Attention by each BLAS. The program shares out the heads, so the BLAS gets one thread."""
    options = _clang_options(threads)
    if not options:
        return []
    sources = [*options, PEER_SOURCES / "attention_blas.c"]
    environment = {f"{name.upper()}_NUM_THREADS": "1" for name in blas.LIBRARIES}
    return [
        replace(contestant, threads=threads, environment=environment)
        for name in blas.LIBRARIES
        for contestant in blas.blas_contestants(workshop, name, sources, ["gemm"], 1, CLANG)
    ]
