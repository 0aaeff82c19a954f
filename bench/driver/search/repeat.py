"""Tunes one spec three times from nothing, and times the three libraries in turn.

Each step is a run of this module, so that it can be given a prefix."""

import json
import os
import sys
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bench.driver import kernels
from bench.driver.kernels import Kernel
from bench.driver.problem import Array, BenchError
from bench.driver.workshop import Workshop, run

TUNINGS = ("first", "second", "third")
RACE_SECONDS = 5

_ROWS = (256, 1000)
KERNELS = {
    "matmul": kernels.matmul(384, 384, 384),
    "softmax": Kernel("softmax", {"M": 256, "N": 1000}, [Array(_ROWS), Array(_ROWS, "out")]),
    "blur": Kernel("blur", {"H": 300, "W": 500}, [Array((302, 502)), Array((300, 500), "out")]),
}


@dataclass(frozen=True)
class Repetition:
    kernel: str
    work: str
    copt_gen: str
    budget: float
    threads: int

    def _workshop(self, tuning: str) -> Workshop:
        options = ["--budget", str(self.budget)]
        folder = Path(self.work) / tuning
        return Workshop(folder, Path(self.copt_gen), options, RACE_SECONDS, None, {})

    def tune(self, tuning: str) -> str:
        """Gives the folder of the library."""
        with tempfile.TemporaryDirectory() as cache:
            os.environ["COPT_CACHE_DIR"] = cache
            return str(KERNELS[self.kernel].generate(self._workshop(tuning), self.threads))

    def race(self, folders: list[str]) -> list[float]:
        kernel, workshop = KERNELS[self.kernel], self._workshop(TUNINGS[0])
        call = f"{kernel.name}({kernel.c_arguments()})"
        contestants = [
            replace(workshop.generated_contestant(Path(folder), call, self.threads), name=tuning)
            for tuning, folder in zip(TUNINGS, folders, strict=True)
        ]
        result = workshop.race(kernel.problem(), contestants)
        if result.notes:
            raise BenchError(result.notes[0])
        return [result.seconds[tuning] for tuning in TUNINGS]

    def measure(self, prefix: list[str]) -> list[float]:
        """The seconds of a call of each library."""
        command = [*prefix, sys.executable, "-m", __name__, json.dumps(asdict(self))]
        folders = [run([*command, "tune", tuning]).strip() for tuning in TUNINGS]
        return [float(word) for word in run([*command, "race", *folders]).split()]


def _step(fields: str, action: str, *words: str) -> None:
    repetition = Repetition(**json.loads(fields))
    try:
        print(*([repetition.tune(words[0])] if action == "tune" else repetition.race([*words])))
    except BenchError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _step(*sys.argv[1:])
