"""One row in one process: the entrants must give NumPy's answer, and are then timed in turn."""

import ctypes
import os
import time
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from bench.driver.arrays import SharedArrays
from bench.driver.device.opencl import NO_EVENTS, OpenCl, succeed
from bench.driver.device.side import Call, Entrant, Host
from bench.driver.kernels import Kernel
from bench.driver.problem import COPT, BenchError
from bench.driver.race import LEAST_ROUNDS, TURN_SECONDS, lower_quartile
from bench.driver.results import Result
from bench.driver.workshop import Workshop
from bench.peers import numpy_kernels
from bench.peers.python_peer import DTYPES, Array

MOST_CALLS = 50  # of a turn: as many as the host can enqueue within its head start


def succeeding(function: Any, arguments: tuple[object, ...]) -> Call:
    return lambda: succeed(function.__name__, function(*arguments))


class Field(ABC):
    workshop: Workshop
    device: OpenCl

    @abstractmethod
    def _check(self, entrant: Entrant) -> None:
        """Raises BenchError unless a call on poisoned outputs gives the right answer."""

    def _admitted(self, entrant: Entrant, notes: list[str]) -> bool:
        """A peer that fails leaves with a note; a failure of copt's ends the row."""
        try:
            if entrant.buffers:
                self._check(entrant)
        except (BenchError, RuntimeError) as error:
            message = f"{entrant.name} ({entrant.variant}) {error}"
            if entrant.name.startswith(COPT):
                raise BenchError(message) from None
            notes.append(message.splitlines()[0])
            return False
        return True

    def race(self, entrants: list[Entrant]) -> Result:
        result = Result(conditions=self.device.name)
        field = [entrant for entrant in entrants if self._admitted(entrant, result.notes)]
        counts = [round(TURN_SECONDS / entrant.side.time(entrant.call, 1)) for entrant in field]
        times: list[list[float]] = [[] for _ in field]
        deadline = time.monotonic() + self.workshop.seconds
        while field and (len(times[0]) < LEAST_ROUNDS or time.monotonic() < deadline):
            for entrant, count, turns in zip(field, counts, times, strict=True):
                turns.append(entrant.side.time(entrant.call, max(1, min(count, MOST_CALLS))))
        ranked = sorted(zip(map(lower_quartile, times), field, strict=True), key=lambda r: -r[0])
        for seconds, entrant in ranked:
            result.seconds[entrant.name], result.variants[entrant.name] = seconds, entrant.variant
        return result


class Contest(Field):
    def __init__(self, kernel: Kernel, workshop: Workshop, device: OpenCl, threads: int) -> None:
        self.kernel, self.workshop, self.device, self.threads = kernel, workshop, device, threads
        self.scalars = [] if kernel.scalar is None else [kernel.scalar]
        self._shared = SharedArrays(kernel.problem(), workshop.harness())
        self.arrays: list[Array] = [
            np.frombuffer(self._shared.view(i), DTYPES[array.type]).reshape(array.shape)
            for i, array in enumerate(kernel.arrays)
        ]
        self.buffers = [device.place(array) for array in self.arrays]
        getattr(numpy_kernels, kernel.name)(*map(np.float32, self.scalars), *self.arrays)
        self._expected = self._shared.outputs()

    def close(self) -> None:
        self._shared.close()

    def _library(self, target: str) -> ctypes.CDLL:
        folder = self.kernel.generate(self.workshop, self.threads, target)
        return ctypes.CDLL(str(folder / "libkernel.so"))

    @cached_property
    def _for_device(self) -> ctypes.CDLL:
        # For the call from the host, whatever tuning found. Unlike os.environ, copt-gen is spared.
        os.putenv("COPT_DEVICE", "opencl")
        return self._library("opencl")

    def copt(self) -> Entrant:
        name = f"{self.kernel.name}_cl"
        function = getattr(self._for_device, name)
        sizes = map(ctypes.c_int64, self.kernel.sizes.values() if self.kernel.general else [])
        scalars = map(ctypes.c_float, self.scalars)
        arguments = self.device.queue, *sizes, *scalars, *self.buffers, *NO_EVENTS
        return Entrant(COPT, name, self.device, self.buffers, succeeding(function, arguments))

    def copt_from_host(self, name: str, on_device: bool) -> Entrant:
        """The call that takes host pointers."""
        library = self._for_device if on_device else self._library("native")
        function = getattr(library, self.kernel.name)
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in self.arrays]
        arguments = *map(ctypes.c_float, self.scalars), *pointers
        call = succeeding(function, arguments)
        return Entrant(name, f"threads: {self.threads}", Host(), self.arrays, call)

    def _check(self, entrant: Entrant) -> None:
        outputs = [i for i, array in enumerate(self.kernel.arrays) if array.role != "in"]
        self._shared.reset_outputs()
        for i in outputs:
            entrant.side.write(entrant.buffers[i], self.arrays[i])
        entrant.call()
        for i in outputs:
            entrant.side.read(entrant.buffers[i], self.arrays[i])
        if not self._shared.outputs_match(self._expected):
            raise BenchError("gave another answer")
