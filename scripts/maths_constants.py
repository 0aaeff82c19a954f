#!/usr/bin/env python3
"""Derives every coefficient and table of templates/lib/maths, and writes constants.lua."""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from mpmath import mp, mpf

OUTPUT = Path(__file__).resolve().parent.parent / "templates/lib/maths/constants.lua"
PRECISION = {"f32": 24, "f64": 53}
POINTS_PER_TERM = 10
LAWSON_ROUNDS = 20

mp.prec = 320

Curve = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Fit:
    """A polynomial P on [low, high] that makes the largest |weight * (P - curve)| small."""

    name: str
    meaning: str
    curve: Curve
    weight: Curve
    low: mpf
    high: mpf
    terms: int


def rounded(value: mpf, bits: int) -> mpf:
    """The nearest number with so many significant bits."""
    with mp.workprec(bits):
        return +value


def split(value: mpf, widths: list[int]) -> list[mpf]:
    """Numbers of the given widths in bits, whose sum is nearly `value`."""
    parts: list[mpf] = []
    for bits in widths:
        parts.append(rounded(value - sum(parts), bits))
    return parts


class Samples:
    """A fit at Chebyshev points, which leave out the ends, where curves are often 0 / 0."""

    def __init__(self, fit: Fit) -> None:
        count = POINTS_PER_TERM * (fit.terms + 2)
        middle, radius = (fit.low + fit.high) / 2, (fit.high - fit.low) / 2
        self.terms = fit.terms
        self.points = [middle + radius * mp.cospi((i + mpf(0.5)) / count) for i in range(count)]
        self.values = [fit.curve(x) for x in self.points]
        self.weights = [abs(fit.weight(x)) for x in self.points]
        self.powers = [[x**k for x in self.points] for k in range(2 * fit.terms - 1)]

    def errors(self, coefficients: list[mpf]) -> list[mpf]:
        """The weighted error at each point."""
        return [
            weight * abs(mp.polyval(coefficients[::-1], x) - value)
            for x, value, weight in zip(self.points, self.values, self.weights, strict=True)
        ]

    def least_squares(self, emphasis: list[mpf], fixed: list[mpf]) -> list[mpf]:
        """The best coefficients to follow `fixed`, with each squared error times its emphasis."""
        scales = [share * weight**2 for share, weight in zip(emphasis, self.weights, strict=True)]
        scaled = [scale * value for scale, value in zip(scales, self.values, strict=True)]
        moments = [mp.fdot(scales, power) for power in self.powers]
        free = range(len(fixed), self.terms)
        left = [[moments[i + j] for j in free] for i in free]
        right = [mp.fdot(scaled, self.powers[i]) - mp.fdot(fixed, moments[i:]) for i in free]
        return list(mp.lu_solve(left, right))


def minimax(fit: Fit, bits: int) -> tuple[list[mpf], mpf]:
    """Coefficients of `bits` bits, the lowest power first, and their largest weighted error.

    Lawson's iteration moves emphasis to the worst points until least squares gives the minimax
    fit. Coefficients are then rounded one at a time, so that the later ones make up for it.
    """
    samples = Samples(fit)
    emphasis = [mpf(1)] * len(samples.points)
    for _ in range(LAWSON_ROUNDS):
        errors = samples.errors(samples.least_squares(emphasis, []))
        worst = max(errors)
        emphasis = [share * error / worst for share, error in zip(emphasis, errors, strict=True)]
    coefficients: list[mpf] = []
    for _ in range(fit.terms):
        coefficients.append(rounded(samples.least_squares(emphasis, coefficients)[0], bits))
    return coefficients, max(samples.errors(coefficients))


def of_square(curve: Curve) -> Curve:
    """An even curve as a function of its argument's square."""
    return lambda z: curve(mp.sqrt(z))


def exponential_fits(single: bool) -> Iterator[Fit]:
    """Each weight here and below turns an error of P into the relative error of the result."""
    # A little over half of log(2), since the multiple taken off comes from a rounded product.
    edge = mp.ln2 / 2 * mpf("1.0001")
    yield Fit(
        name="exp",
        meaning="exp(r) = 1 + r P(r)",
        curve=lambda r: mp.expm1(r) / r,
        weight=lambda r: r / mp.exp(r),
        low=-edge,
        high=edge,
        terms=5 if single else 11,
    )
    yield Fit(
        name="expm1",
        meaning="expm1(r) = r + r^2 P(r)",
        curve=lambda r: (mp.expm1(r) - r) / r**2,
        weight=lambda r: r**2 / mp.expm1(r),
        low=-edge,
        high=edge,
        terms=5 if single else 10,
    )
    yield Fit(
        name="coth",
        meaning="r coth(r) = 1 + r^2 P(r^2)",
        curve=of_square(lambda r: (r * mp.coth(r) - 1) / r**2),
        weight=of_square(lambda r: r * mp.tanh(r)),
        low=mpf(0),
        high=(edge / 2) ** 2,
        terms=2 if single else 5,
    )
    yield Fit(
        name="erf",
        meaning="-log(erfc(x)) = x + x P(x)",
        curve=lambda x: -mp.log(mp.erfc(x)) / x - 1,
        # The floor under erfc makes sure that erf rounds to 1 at the far end.
        weight=lambda x: x * max(mp.erfc(x), 2.0 ** (-23 if single else -52)) / mp.erf(x),
        low=mpf(0),
        high=mpf(4 if single else 6),
        terms=8 if single else 22,
    )


def logarithm_fits(single: bool) -> Iterator[Fit]:
    """In s = (m - 1) / (m + 1), for m from sqrt(1/2) to sqrt(2)."""
    edge = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)
    log = Fit(
        name="log",
        meaning="2 atanh(s) = 2 s + s^3 P(s^2)",
        curve=of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3),
        weight=of_square(lambda s: s**3 / (2 * mp.atanh(s))),
        low=mpf(0),
        high=edge**2,
        terms=3 if single else 7,
    )
    yield log
    # pow needs more bits than the type has.
    if single:
        yield replace(log, name="wide_log", terms=4)
    else:
        yield Fit(
            name="long_log",
            meaning="2 atanh(s) = 2 s + 2/3 s^3 + s^5 P(s^2)",
            curve=of_square(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3) / s**5),
            weight=of_square(lambda s: s**5 / (2 * mp.atanh(s))),
            low=mpf(0),
            high=edge**2,
            terms=7,
        )


def trigonometric_fits(single: bool) -> Iterator[Fit]:
    """On a little over an eighth of a turn, as the quadrant comes from a rounded product."""
    edge = mp.pi / 4 * mpf("1.02" if single else "1.0001")
    yield Fit(
        name="sin",
        meaning="sin(r) = r + r^3 P(r^2)",
        curve=of_square(lambda r: (mp.sin(r) - r) / r**3),
        weight=of_square(lambda r: r**3 / mp.sin(r)),
        low=mpf(0),
        high=edge**2,
        terms=3 if single else 6,
    )
    yield Fit(
        name="cos",
        meaning="cos(r) = 1 + r^2 P(r^2)",
        curve=of_square(lambda r: (mp.cos(r) - 1) / r**2),
        weight=of_square(lambda r: r**2 / mp.cos(r)),
        low=mpf(0),
        high=edge**2,
        terms=3 if single else 6,
    )
    yield Fit(
        name="cot",
        meaning="r cot(r) = 1 + r^2 P(r^2)",
        curve=of_square(lambda r: (r * mp.cot(r) - 1) / r**2),
        weight=of_square(lambda r: r * mp.tan(r)),
        low=mpf(0),
        high=edge**2,
        terms=4 if single else 9,
    )
    yield Fit(
        name="atan",
        meaning="atan(t) = t + t^3 P(t^2)",
        curve=of_square(lambda t: (mp.atan(t) - t) / t**3),
        weight=of_square(lambda t: t**3 / mp.atan(t)),
        low=mpf(0),
        high=mpf(1),
        terms=8 if single else 19,
    )


def numbers(bits: int) -> dict[str, mpf]:
    """Single constants, still to be rounded to the type."""
    # Few enough bits that its product with any exponent is exact.
    ln2_high, ln2_low = split(mp.ln2, [15 if bits == PRECISION["f32"] else 41, bits])
    return {
        "ln2": +mp.ln2,
        "ln2_high": ln2_high,
        "ln2_low": ln2_low,
        "log2_e": 1 / mp.ln2,
        "pi": +mp.pi,
        "sqrt_half": mp.sqrt(0.5),
        "two_over_pi": 2 / mp.pi,
        "two_thirds": mpf(2) / 3,
        "two_thirds_low": split(mpf(2) / 3, [bits, bits])[1],
    }


def lua_float(value: mpf) -> str:
    """In hexadecimal, which reads back exactly in any locale."""
    digits, exponent = float(value).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}"


def lua_list(name: str, comment: str, items: list[str]) -> list[str]:
    """The lines of a commented field that holds a list."""
    rows = [", ".join(items[i : i + 3]) for i in range(0, len(items), 3)]
    return [f"-- {comment}", f"{name} = {{", *(f"    {row}," for row in rows), "},"]


def type_lines(name: str) -> Iterator[str]:
    """The fields of one float type."""
    bits, single = PRECISION[name], name == "f32"
    for key, value in numbers(bits).items():
        yield f"{key} = {lua_float(rounded(value, bits))},"
    parts = split(mp.pi / 2, [bits] * 3)
    yield from lua_list("half_pi", "pi / 2 as a sum", [lua_float(part) for part in parts])
    short = 12 if single else 31
    parts = split(mp.pi / 2, [short] * 3 + [bits])
    comment = f"The same, in parts whose multiples below 2^{bits - short} need no fused product"
    yield from lua_list("short_half_pi", comment, [lua_float(part) for part in parts])
    for fit in (*exponential_fits(single), *logarithm_fits(single), *trigonometric_fits(single)):
        coefficients, error = minimax(fit, bits)
        comment = f"{fit.meaning}, to a relative error of 2^{float(mp.log(error, 2)):.1f}"
        yield from lua_list(fit.name, comment, [lua_float(value) for value in coefficients])


def reduction_lines() -> Iterator[str]:
    """The fixed-point numbers that reduce a huge angle."""
    count = 20  # one word of zeros, then enough for the largest f64 exponent and 192 bits more
    with mp.workprec(64 * count + 64):
        fixed = int(mp.ldexp(1 / (2 * mp.pi), 64 * (count - 1)))
    words = [f'"0x{(fixed >> 64 * i) % 2**64:016x}"' for i in reversed(range(count))]
    comment = "1 / (2 pi) in 64-bit words, the point after the first"
    yield from lua_list("turns_per_radian", comment, words)
    yield "-- pi * 2^62"
    yield f'fixed_pi = "0x{int(mp.nint(mp.ldexp(mp.pi, 62))):016x}",'


def module_text() -> str:
    """The whole of constants.lua."""
    lines = list(reduction_lines())
    for name in PRECISION:
        lines += [f"{name} = {{", *(f"    {line}" for line in type_lines(name)), "},"]
    head = "-- Written by scripts/maths_constants.py: do not edit. The lowest power comes first.\n"
    return head + "return {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def main() -> int:
    """Writes the file, or compares it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only say whether it is current")
    check = parser.parse_args().check
    text = module_text()
    if not check:
        OUTPUT.write_text(text, encoding="utf-8")
    elif not OUTPUT.exists() or OUTPUT.read_text(encoding="utf-8") != text:
        print(f"{OUTPUT} is out of date: run scripts/maths_constants.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
