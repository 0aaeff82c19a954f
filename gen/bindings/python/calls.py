"""Calls. Working one out is slow, so its plan is kept for each combination of layouts."""

import copy
import ctypes
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from gen.bindings.python.fit import Fit
from gen.bindings.python.parameters import Packed, Parameter, scalar_converter

MOST_PLANS = 4096
ERROR_POINTER, ERROR_MEMORY, DEVICE_ERRORS = -4, -5, (-6, -7)

layout_of = operator.attrgetter("__class__", "dtype", "shape", "strides", "flags.num")

# In NumPy's ABI the address of the data follows the object's header. `.ctypes` is far slower.
DATA_OFFSET = object.__basicsize__
pointer_at = ctypes.c_void_p.from_address


class Plan(NamedTuple):
    sizes: list[ctypes.c_int64]
    allocations: list[tuple[int, Callable[[], Any]]]
    packed: list[int]
    # Two arrays' places, and the open range of the distance at which their bounds overlap.
    neighbours: list[tuple[int, int, int, int]]
    result: Callable[[list[Any]], Any]


class Kernel:
    """`strides` has the numbers of the sizes that are used only in strides."""

    def __init__(
        self,
        library: ctypes.CDLL,
        name: str,
        size_names: Sequence[str],
        strides: Sequence[int],
        parameters: Sequence[Any],
    ) -> None:
        self.library, self.name, self.function = library, name, library[name]
        self.size_names, self.strides = size_names, set(strides)
        self.parameters = [Parameter(*fields) for fields in parameters]
        self.arrays = [p for p in self.parameters if p.role != "scalar"]
        self.scalars = [
            (place, scalar_converter(p.type_name))
            for place, p in enumerate(self.parameters)
            if p.role == "scalar"
        ]
        self.plans: dict[Any, Plan] = {}

    def call(self, arrays: list[Any], scalars: tuple[Any, ...], sizes: tuple[Any, ...]) -> Any:
        try:
            plan = self.plans[(sizes, *[x is None or layout_of(x) for x in arrays])]
        except (KeyError, AttributeError, TypeError):
            plan = None
        size_values, allocations, packed, neighbours, result = plan or self.plan(arrays, sizes)
        for place, allocate in allocations:
            arrays[place] = allocate()
        for place in packed:
            arrays[place] = arrays[place].memory
        values: list[Any] = [pointer_at(id(x) + DATA_OFFSET) for x in arrays]
        for i, j, low, high in neighbours:
            if low < values[i].value - values[j].value < high:
                self.check_apart(arrays, i, j)
        if scalars:
            self.insert_scalars(values, scalars)
        if status := self.function(*size_values, *values):  # ctypes releases the GIL
            self.refuse(status, self.arrays, arrays)
        return result(arrays)

    def plan(self, arrays: list[Any], keywords: tuple[Any, ...]) -> Plan:
        fit = Fit(
            self.name, self.size_names, [(p, arrays[place]) for place, p in enumerate(self.arrays)]
        )
        fit.find_sizes(keywords, self.strides)
        sizes = [fit.sizes[size] for size in range(len(keywords))]
        if (choice := self.variant(*sizes)).startswith("refused: "):
            fit.fail(ValueError, choice.removeprefix("refused: "))
        plan = Plan(
            [ctypes.c_int64(size) for size in sizes],
            [(i, p.allocator(fit.sizes)) for i, (p, x) in enumerate(fit.arrays) if x is None],
            [i for i, p in enumerate(self.arrays) if p.role == "packed"],
            list(fit.neighbours()),
            fit.result(),
        )
        if len(self.plans) >= MOST_PLANS:
            self.plans.clear()
        self.plans[(keywords, *[x is None or layout_of(x) for x in arrays])] = plan
        return plan

    def check_apart(self, arrays: list[Any], i: int, j: int) -> None:
        if np.shares_memory(arrays[i], arrays[j]):
            output, other = self.arrays[i].name, self.arrays[j].name
            raise ValueError(f"{self.name}: the output {output} overlaps {other}")

    def insert_scalars(self, values: list[Any], scalars: tuple[Any, ...]) -> None:
        for number, (place, convert) in enumerate(self.scalars):
            try:
                values.insert(place, convert(scalars[number]))
            except (TypeError, AttributeError, OverflowError) as error:
                kind = OverflowError if isinstance(error, OverflowError) else TypeError
                p = self.parameters[place]
                message = f"{p.name} is a scalar of the type {p.type_name}, not {scalars[number]!r}"
                raise kind(f"{self.name}: {message}") from None

    def refuse(self, status: int, parameters: list[Parameter], arrays: list[Any]) -> NoReturn:
        message = self.library.copt_strerror(status).decode()
        for place, p in enumerate(parameters):
            if status == ERROR_POINTER and arrays[place].ctypes.data % p.alignment:
                message = f"{p.name} must be aligned to {p.alignment} bytes"
        kinds = {ERROR_MEMORY: MemoryError} | dict.fromkeys(DEVICE_ERRORS, RuntimeError)
        raise kinds.get(status, ValueError)(f"{self.name}: {message}")

    def variant(self, *sizes: int) -> str:
        function = self.library[f"{self.name}_variant"]
        function.restype = ctypes.c_char_p
        return str(function(*map(ctypes.c_int64, sizes)).decode())

    def pack(self, place: int, symbol: str, x: Any, used: dict[int, Any]) -> Packed:
        """`used` has a keyword's value for each size that the C functions take."""
        p = copy.copy(self.parameters[place])
        p.role = "in"
        fit = Fit(self.name, self.size_names, [(p, x)])
        fit.find_sizes([used.get(size, 0) for size in range(len(self.size_names))], self.strides)
        sizes = [ctypes.c_int64(fit.sizes[size]) for size in used]
        measure = self.library[f"{symbol}_size"]
        measure.restype = ctypes.c_size_t
        memory = np.empty(measure(*sizes), np.uint8)
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in (x, memory)]
        if status := self.library[symbol](*sizes, *pointers):
            self.refuse(status, [p], [x])
        return Packed(x, memory)


class Library:
    """The shared library that lies beside a module's file."""

    def __init__(self, module_file: str, name: str) -> None:
        probe = np.empty(1)
        if pointer_at(id(probe) + DATA_OFFSET).value != probe.ctypes.data:
            raise ImportError("this Python or NumPy lays out its arrays in an unknown way")
        folder = os.path.dirname(os.path.abspath(module_file))
        try:
            self.handle = ctypes.CDLL(os.path.join(folder, name))
        except OSError as error:
            raise ImportError(f"{name} must lie beside {module_file}: {error}") from None
        self.handle.copt_strerror.restype = ctypes.c_char_p

    def kernel(self, *description: Any) -> Kernel:
        return Kernel(self.handle, *description)

    def set_threads(self, count: int) -> None:
        if operator.index(count) not in range(1 << 31):
            raise ValueError(f"{count} is not a count of threads")
        self.handle.copt_set_threads(operator.index(count))
