"""The sections of bench/formulas that time Fourier transforms beside FFTW."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal

from bench.driver.problem import Array, Contestant, Problem, thread_choices
from bench.driver.results import Result
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import PEER_SOURCES, Word, Workshop

FFTW = "FFTW"
POINTS = 16384  # of a batch, unless one transform has more
POWERS_OF_TWO = [2**exponent for exponent in range(3, 17)]
MIXED = [12, 60, 100, 360, 1000, 2187, 6000, 15015, 44100]
PRIMES = [13, 31, 97, 257, 1009, 4099, 65521]
REAL = [16, 64, 256, 1000, 1024, 4096, 65536]
PLANES = [64, 256, 1024]

SPEC = """name: transform
inputs:
  X: {terms}[{rows}, {length}]
outputs:
  Y: {results}[{rows}, {kept}]
compute: |
  {formulas}
"""
ALONG_ROWS = "Y[b, j] = dft(X[b, j] for j)"
ALONG_BOTH = "T[b, j] = dft(X[b, j] for j)\n  Y[b, j] = dft(T[b, j] for b)"


@dataclass(frozen=True)
class Transforms:
    form: Literal["complex", "real", "plane"]
    rows: int
    length: int

    @property
    def kept(self) -> int:
        return self.length // 2 + 1 if self.form == "real" else self.length

    @property
    def operations(self) -> float:
        """The customary count, whatever the method."""
        points = self.rows * self.length
        levels = math.log2(points if self.form == "plane" else self.length)
        return (2.5 if self.form == "real" else 5) * points * levels

    def problem(self, real_type: str) -> Problem:
        terms = Array((self.rows, self.length, 1 if self.form == "real" else 2), "in", real_type)
        results = Array((self.rows, self.kept, 2), "out", real_type)
        settings: dict[str, int | str] = {"form": self.form, "B": self.rows, "N": self.length}
        return Problem([terms, results], settings, 1e-5 if real_type == "f32" else 1e-13)

    def spec(self, real_type: str) -> str:
        complex_type = "c64" if real_type == "f32" else "c128"
        return SPEC.format(
            terms=real_type if self.form == "real" else complex_type,
            results=complex_type,
            rows=self.rows,
            length=self.length,
            kept=self.kept,
            formulas=ALONG_BOTH if self.form == "plane" else ALONG_ROWS,
        )


def _fftw(workshop: Workshop, setting: Setting) -> list[Contestant]:
    """`--library fftw=FILE` names any one of the libraries in another build's folder."""
    if not workshop.wants(FFTW):
        return []
    suffix = "f" if setting.type == "f32" else ""
    words: list[Word] = [PEER_SOURCES / "fftw.c", f"-DFFTW(name)=fftw{suffix}_##name"]
    if given := workshop.libraries.get(FFTW.lower()):
        words += [f"-L{given.parent}", f"-Wl,-rpath,{given.parent}"]
    program = workshop.program("fftw", [*words, f"-lfftw3{suffix}_omp", f"-lfftw3{suffix}"])
    return [Contestant(FFTW, "measured", [program], n) for n in thread_choices(setting.threads)]


def _race(work: Transforms, workshop: Workshop, setting: Setting) -> Measurement:
    peers = _fftw(workshop, setting)

    def measure() -> Result:
        label = f"dft-{work.form}-{work.rows}x{work.length}-{setting.type}"
        folder = workshop.generate(label, work.spec(setting.type), setting.threads)
        call = "transform(arrays[0], arrays[1])"
        ours = workshop.generated_contestant(folder, call, setting.threads)
        return workshop.race(work.problem(setting.type), [*peers, ours])

    return measure


def _section(name: str, title: str, works: list[Transforms]) -> Section:
    rows = [Row(f"{w.rows}x{w.length}", partial(_race, w), w.operations) for w in works]
    return Section(name, title, rows, (FFTW,), types=("f32", "f64"))


def sections() -> list[Section]:
    def batches(form: Literal["complex", "real"], lengths: list[int]) -> list[Transforms]:
        return [Transforms(form, max(POINTS // length, 1), length) for length in lengths]

    return [
        _section("fft", "Complex transforms", batches("complex", POWERS_OF_TWO + MIXED + PRIMES)),
        _section("rfft", "Real transforms", batches("real", REAL)),
        _section("fft2d", "Transforms of planes", [Transforms("plane", n, n) for n in PLANES]),
    ]
