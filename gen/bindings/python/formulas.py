"""Extents and strides: their values from the sizes, and a size from their values."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

LARGEST_SIZE = (1 << 63) - 1

OPERATIONS: dict[str, Callable[..., int]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs")},
    **{name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
    **dict.fromkeys(("and", "bitand"), operator.and_),
    **dict.fromkeys(("or", "bitor"), operator.or_),
    **dict.fromkeys(("cast", "bitcast"), int),
    "bitxor": operator.xor,
    "not": operator.not_,
    "min": min,
    "max": max,
    "sign": lambda x: (x > 0) - (x < 0),
    "floordiv": lambda x, y: x // y if y else 0,
    "mod": lambda x, y: x % y if y else 0,
    "pow": lambda x, y: x ** min(y, 64 + y % 2) if y >= 0 else x ** (y % 2) * (abs(x) == 1),
    "shl": lambda x, y: x << y if 0 <= y < 64 else 0,
    "shr": lambda x, y: x >> (y if 0 <= y < 64 else 64),
    "where": lambda condition, x, y: x if condition else y,
}
# For each operation that keeps an order, how many of its first arguments may hold an unknown.
ORDERLY = dict.fromkeys(("add", "sub", "mul", "neg", "min", "max", "pow", "shl", "cast"), 2)
ORDERLY |= {"floordiv": 1, "shr": 1}


def integer_range(type_name: str) -> range:
    bits = 1 if type_name == "bool" else int(type_name[1:])
    return range(-(1 << bits - 1), 1 << bits - 1) if type_name[0] == "i" else range(1 << bits)


class Formula:
    """An expression of sizes, as steps (operation, type, arguments) that refer to earlier ones."""

    def __init__(self, steps: Sequence[tuple[Any, ...]]) -> None:
        self.steps = steps
        self.sizes = {step[2] for step in steps if step[0] == "size"}

    def __call__(self, sizes: dict[int, int]) -> int:
        values: list[int] = []
        for name, type_name, *arguments in self.steps:
            if name in ("const", "size"):
                value = sizes[arguments[0]] if name == "size" else arguments[0]
            else:
                value = int(OPERATIONS[name](*(values[i] for i in arguments)))
            span = integer_range(type_name)
            if name == "cast":
                value = min(max(abs(value) if type_name == "bool" else value, span[0]), span[-1])
            elif type_name != "i64":  # the library refuses sizes at which an i64 overflows
                value = (value - span.start) % (span.stop - span.start) + span.start
            values.append(value)
        return values[-1]

    def is_orderly_in(self, size: int) -> bool:
        varies: list[bool] = []
        for name, _, *arguments in self.steps:
            inner = [] if name in ("const", "size") else [varies[i] for i in arguments]
            if any(inner[ORDERLY.get(name, 0) :]):
                return False
            varies.append(any(inner) or (name, arguments) == ("size", [size]))
        return True

    def least(self, sizes: dict[int, int], size: int, passes: Callable[[int], bool]) -> int:
        """The least value of a size whose result passes, given that larger ones pass too."""
        low, high = 0, 0
        while high < LARGEST_SIZE and not passes(self(sizes | {size: high})):
            low, high = high + 1, 2 * high + 1
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (low, middle) if passes(self(sizes | {size: middle})) else (middle + 1, high)
            )
        return low

    def solutions(self, sizes: dict[int, int], size: int, value: int) -> range:
        if len(self.steps) == 1:
            return range(max(value, 0), value + 1)
        start, near, far = (self(sizes | {size: probe}) for probe in (0, 63, 1 << 40))
        sign = -1 if ((near - start) or (far - start)) < 0 else 1
        return range(
            self.least(sizes, size, lambda result: sign * result >= sign * value),
            self.least(sizes, size, lambda result: sign * result > sign * value),
        )
