"""Finds the peers, runs copt-gen, and compiles contestants once."""

import hashlib
import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.driver.problem import COPT, ROOT, BenchError, Contestant, Problem
from bench.driver.race import race
from bench.driver.results import Result

Word = str | Path

HARNESS_SOURCES = [
    *(ROOT / "bench/harness" / name for name in ("serve.c", "data.c")),
    *(ROOT / "base" / name for name in ("arena.c", "clock.c", "random.c", "text.c")),
    *(ROOT / "tuner/timer" / name for name in ("series.c", "timer.c")),
]
PEER_SOURCES = ROOT / "bench/peers"
CALL_SOURCE = ROOT / "bench/harness/call.c"


def dependency_folder() -> Path:
    """Where scripts/setup installs."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("COPT_DEPS_DIR") or cache / "copt-deps")


def peers_python() -> Path:
    return dependency_folder() / "peers-python/bin/python"


def run(
    command: Sequence[Word], environment: dict[str, str] | None = None, given: str | None = None
) -> str:
    """Gives the standard output. `given` is the standard input."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, input=given, capture_output=True, text=True, env=os.environ | (environment or {})
        )
    except OSError as error:
        raise BenchError(f"cannot run {words[0]}: {error.strerror}") from None
    if done.returncode != 0:
        raise BenchError(f"{shlex.join(words)} failed:\n{done.stdout}{done.stderr}".rstrip())
    return done.stdout


def fingerprint(words: Sequence[Word]) -> str:
    """Of the words, and the content of the files among them."""
    digest = hashlib.sha256()
    for word in words:
        is_file = isinstance(word, Path) and word.is_file()
        digest.update(Path(word).read_bytes() if is_file else f"{word}\0".encode())
    return digest.hexdigest()[:16]


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else os.uname().machine


@dataclass(frozen=True)
class Workshop:
    folder: Path
    copt_gen: Path
    copt_options: list[str]
    seconds: float
    peers: list[str] | None  # lower-case names; None for all
    libraries: dict[str, Path]  # by lower-case name, in place of the installed ones

    def wants(self, name: str) -> bool:
        return self.peers is None or name.lower() in self.peers

    def library(self, name: str, file: str) -> Path | None:
        """A peer's shared library, if it is wanted and there."""
        path = self.libraries.get(name.lower(), dependency_folder() / "peers/lib" / file)
        return path if self.wants(name) and path.exists() else None

    def compile(self, name: str, words: Sequence[Word], compiler: str = "cc") -> Path:
        command = [compiler, "-O2", "-D_GNU_SOURCE", f"-I{ROOT}", *words, "-lm", "-ldl"]
        headers = sorted([*ROOT.glob("bench/*/*.h"), *ROOT.glob("tuner/timer/*.h")])
        output = (
            self.folder / "compiled" / f"{name}-{fingerprint([*command, *headers, cpu_name()])}"
        )
        if not output.exists():
            output.parent.mkdir(parents=True, exist_ok=True)
            unfinished = output.with_name(f"{output.name}.{os.getpid()}")
            run([*command, "-o", unfinished])
            unfinished.replace(output)
        return output

    def harness(self) -> Path:
        return self.compile("harness", ["-shared", "-fPIC", *HARNESS_SOURCES])

    def program(self, name: str, words: Sequence[Word], compiler: str = "cc") -> str:
        """A contestant, from the sources and options that give it `contestant_run`."""
        main = ROOT / "bench/harness/main.c"
        return str(self.compile(name, [main, *words, self.harness(), "-pthread"], compiler))

    def onednn_program(self, source: str) -> str | None:
        """A contestant from one of oneDNN's sources in bench/peers, if it is wanted and there."""
        library = self.library("oneDNN", "libdnnl.so")
        if not library:
            return None
        sources = [PEER_SOURCES / source, PEER_SOURCES / "onednn_steps.c"]
        return self.program("onednn", [*sources, *link_options(library)])

    def generate(self, label: str, spec: str, threads: int, options: Sequence[str] = ()) -> Path:
        """Runs copt-gen on the text of a spec, and gives the folder of its outputs."""
        folder = self.folder / "generated" / f"{label}-{threads}".replace(" ", "-")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "spec.yaml").write_text(spec)
        command: list[Word] = [self.copt_gen, folder / "spec.yaml", "-o", folder]
        command += ["--name", "kernel", "--threads", str(threads), *options]
        (folder / "summary.txt").write_text(run([*command, *self.copt_options]))
        return folder

    def generated_contestant(
        self, folder: Path, call: str, threads: int, pack: str = ""
    ) -> Contestant:
        """`call` is a C expression and `pack` a function, as bench/harness/call.c takes them."""
        words: list[Word] = [f"-DCALL={call}", "-include", folder / "kernel.h", CALL_SOURCE]
        words += [f"-DPACK={pack}", f"-DPACK_SIZE={pack}_size"] if pack else []
        program = self.program("copt", [*words, folder / "libkernel.a"])
        return Contestant(COPT, "generated", [program], threads)

    def race(self, problem: Problem, contestants: list[Contestant]) -> Result:
        return race(problem, contestants, self.seconds, self.harness())


def link_options(library: Path) -> list[Word]:
    """For a library whose headers lie in ../include."""
    folder = library.parent
    return [f"-I{folder.parent / 'include'}", str(library), f"-Wl,-rpath,{folder}"]


def array_arguments(count: int) -> str:
    return ", ".join(f"arrays[{i}]" for i in range(count))
