"""From the arrays of a call to its sizes, or to an exception that says what does not fit."""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np

from gen.bindings.python.formulas import LARGEST_SIZE, Formula
from gen.bindings.python.parameters import Packed, Parameter, byte_bounds


def reaches(span: int, stride: int) -> bool:
    return abs(stride) >= span


class Fit:
    def __init__(
        self, kernel: str, size_names: Sequence[str], arrays: list[tuple[Parameter, Any]]
    ) -> None:
        self.kernel, self.size_names, self.arrays = kernel, size_names, arrays
        self.given = [(p, x) for p, x in arrays if x is not None]
        self.sizes: dict[int, int] = {}
        self.origins: dict[int, str] = {}

    def fail(self, kind: type[Exception], message: str) -> NoReturn:
        raise kind(f"{self.kernel}: {message}") from None

    def check_kind(self, p: Parameter, x: Any) -> None:
        if p.role == "packed" and not isinstance(x, Packed):
            self.fail(TypeError, f"{p.name} must come from {self.kernel}_pack_{p.name}()")
        if p.role != "packed" and not isinstance(x, np.ndarray):
            if x is None and p.role in ("out", "part"):
                return
            why = ", since its old values are read" if x is None and p.is_output else ""
            self.fail(TypeError, f"{p.name} must be a NumPy array{why}, not {type(x).__name__}")
        if x.dtype != p.dtype and (p.type_name, x.dtype.name) != ("bf16", "bfloat16"):
            self.fail(TypeError, f"{p.name} must have the dtype {p.dtype}, not {x.dtype}")
        if len(x.shape) != len(p.extents):
            self.fail(ValueError, f"{p.name} has the shape {x.shape}, but is {p.declaration}")
        if not x.flags.aligned:
            self.fail(ValueError, f"{p.name} is not aligned to its elements")
        if p.is_output and not x.flags.writeable:
            self.fail(ValueError, f"{p.name} is an output, but is read-only")

    def take_keyword(self, size: int, value: Any) -> None:
        name = self.size_names[size]
        if not hasattr(value, "__index__"):
            self.fail(TypeError, f"{name} must be a whole number, not {type(value).__name__}")
        if not 0 <= value <= LARGEST_SIZE:
            self.fail(ValueError, f"{name} must be from 0 to 2**63 - 1, not {value}")
        self.sizes[size], self.origins[size] = operator.index(value), "given"

    def equations(self, strides: bool) -> Iterator[tuple[Formula, int, Parameter, Any]]:
        """A stride means nothing where there is no second element to step to."""
        for p, x in self.given:
            for d, extent in enumerate(x.shape):
                if not strides:
                    yield p.extents[d], extent, p, x
                elif p.role != "packed" and extent > 1 and x.size:
                    steps, rest = divmod(x.strides[d], x.itemsize)
                    if rest:
                        self.fail(ValueError, f"the strides of {p.name} are not whole elements")
                    yield p.strides[d], steps, p, x

    def misfit(self, strides: bool, formula: Formula, p: Parameter, x: Any) -> NoReturn:
        has = f"the shape {x.shape}"
        if strides:
            has = f"the strides {tuple(step // x.itemsize for step in x.strides)} in elements"
        known = [
            f"{self.size_names[size]} = {self.sizes[size]} ({self.origins[size]})"
            for size in sorted(formula.sizes & self.sizes.keys())
        ]
        message = f"{p.name} has {has}, but is {p.declaration}"
        message += f" with {' and '.join(known)}" if known else ""
        if strides and "strides" not in p.declaration:
            message += "; numpy.ascontiguousarray makes a dense, row-major copy"
        self.fail(ValueError, message)

    def solve(self, strides: bool) -> bool:
        """Checks what can be checked, and finds one more size if it can."""
        choices: dict[int, range] = {}
        for formula, value, p, x in self.equations(strides):
            unknown = list(formula.sizes - self.sizes.keys())
            if not unknown and formula(self.sizes) != value:
                self.misfit(strides, formula, p, x)
            if len(unknown) == 1 and formula.is_orderly_in(size := unknown[0]):
                fits = formula.solutions(self.sizes, size, value)
                others = choices.get(size, fits)
                choices[size] = range(max(fits.start, others.start), min(fits.stop, others.stop))
                if not choices[size]:
                    self.misfit(strides, formula, p, x)
                if len(choices[size]) == 1:
                    self.sizes[size], self.origins[size] = choices[size][0], f"from {p.name}"
                    return True
        return False

    def spread(self, p: Parameter, free: set[int]) -> None:
        """Raises the free sizes in an array's strides until its elements are apart."""
        rising = bool(p.strides) and not p.strides[0].sizes & free
        order = range(len(p.strides))[:: 1 if rising else -1]
        span = 1
        for d in sorted(order, key=lambda d: bool(p.strides[d].sizes & free)):
            for size in sorted(p.strides[d].sizes & free)[:1]:
                least = p.strides[d].least(self.sizes, size, partial(reaches, span))
                self.sizes[size] = max(self.sizes[size], least)
            span += max(p.extents[d](self.sizes) - 1, 0) * abs(p.strides[d](self.sizes))

    def find_sizes(self, keywords: Sequence[Any], only_strides: set[int]) -> None:
        for p, x in self.arrays:
            self.check_kind(p, x)
        for size, value in enumerate(keywords):
            if value is not None:
                self.take_keyword(size, value)
        while self.solve(False) or self.solve(True):
            pass
        free = set(range(len(keywords))) - self.sizes.keys()
        if missing := [self.size_names[size] for size in sorted(free - only_strides)]:
            self.fail(TypeError, f"the arrays do not settle {', '.join(missing)}: pass by keyword")
        self.sizes |= dict.fromkeys(free, 1)
        self.origins |= dict.fromkeys(free, "by default")
        for p, _ in self.arrays:
            self.spread(p, free)
        self.solve(True)

    def neighbours(self) -> Iterator[tuple[int, int, int, int]]:
        bounds = {
            place: byte_bounds(x.shape, x.strides, x.itemsize)
            for place, (p, x) in enumerate(self.arrays)
            if x is not None and p.role != "packed" and x.size
        }
        for i, (low, high) in bounds.items():
            for j, (other_low, other_high) in bounds.items():
                if j < i and self.arrays[i][0].is_output:
                    yield i, j, other_low - high, other_high - low

    def result(self) -> Callable[[list[Any]], Any]:
        places = [place for place, (p, _) in enumerate(self.arrays) if p.is_output]
        scalars = [i for i in places if self.arrays[i][1] is None and not self.arrays[i][0].extents]
        pick = operator.itemgetter(*places)
        if not scalars:
            return pick
        return lambda arrays: pick([x[()] if i in scalars else x for i, x in enumerate(arrays)])
