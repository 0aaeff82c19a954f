"""The sections of bench/programs: the programs of examples/, built as their READMEs say."""

import array
import json
import os
import random
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.driver import command, kernel_peers
from bench.driver.problem import COPT, ROOT, Array, BenchError, Contestant, Problem, thread_choices
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import PEER_SOURCES, Word, Workshop, dependency_folder, run

ONNX = "ONNX-Runtime"
ONNX_PYTHON = dependency_folder() / "peers-onnx/bin/python"
MODEL = Path(os.environ.get("ENCODER_MODEL") or dependency_folder() / "all-MiniLM-L6-v2")
WIDTH, FIRST_TOKEN, LAST_TOKEN, WORD_TOKENS = 384, 101, 102, range(1996, 29612)
STEPS = 10


def _example(
    name: str, libraries: list[str], workshop: Workshop, threads: int, switch: str = ""
) -> Contestant:
    """`switch` is an option of the example's build, and a macro of its contestant."""
    folder = workshop.folder / "generated" / f"{switch.lower() or name}-{threads}"
    options = ";".join(["--threads", str(threads), *workshop.copt_options])
    configure: list[Word] = ["cmake", "-S", ROOT / "examples" / name, "-B", folder]
    configure += [f"-DCMAKE_PREFIX_PATH={workshop.copt_gen.parents[1]}"]
    configure += [f"-D{switch}=ON"] if switch else []
    run([*configure, "-DCMAKE_BUILD_TYPE=Release", f"-DKERNEL_OPTIONS={options}"])
    if "wrote " in (summary := run(["cmake", "--build", folder])):
        (folder / "summary.txt").write_text(summary)
    words: list[Word] = [PEER_SOURCES / f"example_{name}.c", *([f"-D{switch}"] if switch else [])]
    words += [next(folder.rglob(f"lib{each}.a"), f"-l{each}") for each in libraries]
    return Contestant(COPT, "example", [workshop.program(name, words)], threads)


def _problem(arrays: list[Array], tolerance: float, **settings: int | str) -> Problem:
    settings["layouts"] = json.dumps([(a.shape, a.role, a.type) for a in arrays])
    return Problem(arrays, settings, tolerance)


def _onnx_peers(workshop: Workshop, threads: int) -> list[Contestant]:
    if not (workshop.wants(ONNX) and ONNX_PYTHON.exists()):
        return []
    plain, fused = MODEL / "onnx/model.onnx", workshop.folder / "fused.onnx"
    if not plain.exists():
        run([ONNX_PYTHON, ROOT / "examples/encoder/fetch.py", "--peer", MODEL])
    if not fused.exists():
        run(
            [ONNX_PYTHON, "-m", "bench.peers.encoder_onnx", plain, fused], {"PYTHONPATH": str(ROOT)}
        )
    peers = [
        kernel_peers.python_peer(ONNX_PYTHON, ONNX, workshop, n) for n in thread_choices(threads)
    ]
    return [
        replace(
            peer,
            variant=variant,
            command=[*peer.command, "module=bench.peers.encoder_onnx", "kernel=encode"],
            environment=peer.environment | {"ENCODER_ONNX": str(file), "OPENBLAS_NUM_THREADS": "1"},
        )
        for peer in peers
        for variant, file in (("as published", plain), ("fused offline", fused))
    ]


def _encoder(length: int, workshop: Workshop, setting: Setting) -> Measurement:
    workshop.folder.mkdir(parents=True, exist_ok=True)
    peers = _onnx_peers(workshop, setting.threads)
    if not (MODEL / "model.safetensors").exists():
        raise BenchError(f"{MODEL} lacks the model: see examples/encoder/README.md")
    tokens = workshop.folder / f"tokens-{length}.i32"
    words = random.Random(length).choices(WORD_TOKENS, k=length - 2)
    tokens.write_bytes(array.array("i", [FIRST_TOKEN, *words, LAST_TOKEN]))
    arrays = [Array((length,), type="i32", source=tokens), Array((WIDTH,), "out")]
    problem = _problem(arrays, 1e-4, model=str(MODEL), passed="")
    copt = partial(_example, "encoder", ["encoder", "bert", "jansson"], workshop, setting.threads)
    return lambda: workshop.race(problem, [*peers, copt()])


def _poisson(n: int, on_device: bool, workshop: Workshop, setting: Setting) -> Measurement:
    arrays = [Array((n, n, n), role, "f64") for role in ("in", "out")]
    problem = _problem([*arrays, Array((STEPS + 1,), "out", "f64")], 1e-10, n=n, passed="n")
    peers = [
        replace(peer, variant=variant, command=[*peer.command, f"kernel={variant}"])
        for peer in kernel_peers.python_module("Numba", "poisson_numba", workshop, setting.threads)
        for variant in ("stored", "recomputed")
    ]
    for peer in peers[:2]:  # fills Numba's cache
        run(peer.command + problem.arguments(), peer.environment)
    libraries = ["solver", "gradients", *([":libOpenCL.so.1"] if on_device else [])]
    switch = "POISSON_OPENCL" if on_device else ""
    copt = partial(_example, "poisson", libraries, workshop, setting.threads, switch)
    return lambda: workshop.race(problem, [*peers, copt()])


def sections() -> list[Section]:
    sentences = [Row(f"{n}-tokens", partial(_encoder, n)) for n in (16, 128)]
    solvers = [
        Section(
            name,
            f"{STEPS} steps of conjugate gradients{where}",
            [Row(f"{n}x{n}x{n}", partial(_poisson, n, bool(where))) for n in (64, 101, 192)],
            ("Numba",),
            types=("f64",),
        )
        for name, where in (("poisson", ""), ("poisson-opencl", " in OpenCL, with transfers"))
    ]
    return [Section("encoder", "all-MiniLM-L6-v2, one sentence", sentences, (ONNX,)), *solvers]


if __name__ == "__main__":
    sys.exit(command.main("programs", sections()))
