"""Where a contestant's arrays lie and its calls are timed: the host, or a device's queue."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bench.peers.python_peer import Array

Call = Callable[[], object]
BALLAST_BYTES = 2**27
HEAD_START_SECONDS = 0.008


class Side(ABC):
    @abstractmethod
    def place(self, array: Array) -> Any:
        """A buffer with that content."""

    @abstractmethod
    def write(self, buffer: Any, array: Array) -> None: ...

    @abstractmethod
    def read(self, buffer: Any, array: Array) -> None: ...

    @abstractmethod
    def time(self, call: Call, calls: int) -> float:
        """The seconds of each of so many calls in a row."""


class Host(Side):
    """Its buffers are the arrays themselves."""

    def place(self, array: Array) -> Array:
        return array

    def write(self, buffer: Array, array: Array) -> None:
        pass

    def read(self, buffer: Array, array: Array) -> None:
        pass

    def time(self, call: Call, calls: int) -> float:
        call()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls


class Device(Side):
    @abstractmethod
    def copier(self, size: int) -> Call:
        """Enqueues a copy of so many bytes, between buffers of its own."""

    @abstractmethod
    def _mark(self) -> Any:
        """Enqueues an event."""

    @abstractmethod
    def _between(self, start: Any, end: Any) -> float:
        """Waits for two events, and gives the seconds between them."""

    def _span(self, call: Call, calls: int) -> float:
        call()
        start = self._mark()
        for _ in range(calls):
            call()
        return self._between(start, self._mark()) / calls

    @cached_property
    def _ballast(self) -> list[Call]:
        copy = self.copier(BALLAST_BYTES)
        return [copy] * math.ceil(HEAD_START_SECONDS / self._span(copy, 2))

    def time(self, call: Call, calls: int) -> float:
        # While the device works through these, the host enqueues the calls. Otherwise a short
        # kernel's time would be that of Python's call.
        for copy in self._ballast:
            copy()
        return self._span(call, calls)


@dataclass(frozen=True)
class Entrant:
    """Of those that share a name, the fastest counts. One with no buffers is not checked."""

    name: str
    variant: str
    side: Side
    buffers: list[Any]
    call: Call
