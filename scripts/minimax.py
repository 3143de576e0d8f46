"""Prints the polynomials of the inlined maths functions, as OpenCL C.

Each is a minimax fit by Lawson's algorithm. Its coefficients are rounded one at a time, from the
constant term up, and the rest are fitted again to make up for that.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from mpmath import atan, cos, erf, erfc, exp, expm1, log, mp, mpf, pi, polyval, sin, sqrt

mp.prec = 256
POINTS = 400
LAWSON_STEPS = 200
LEAST_WEIGHT = 1e-9

Real = Any  # mpmath's


class Fit(NamedTuple):
    name: str
    lengths: dict[int, int]  # by the bits of the type
    meaning: str
    interval: tuple[Real, Real]
    function: Callable[[Real], Real]
    weight: Callable[[Real], Real]  # what an error in the polynomial adds to the result's


LN2 = log(2)
LARGEST_S = (sqrt(2) - 1) / (sqrt(2) + 1)


def log_series(z: Real, skipped: int) -> Real:
    """log((1 + s) / (1 - s)) / s, in z = s^2, without its first terms and their power of z."""
    return sum(2 * z**k / (2 * (k + skipped) + 1) for k in range(40))


def scaled_erfc(t: Real) -> Real:
    a = 2 / t - 2
    return erfc(a) * exp(a * a) / t


FITS = (
    Fit("exp", {32: 5, 64: 11}, "(e^r - 1 - r) / r^2, for |r| <= ln(2) / 2", (-LN2 / 2, LN2 / 2),
        lambda r: (expm1(r) - r) / r**2, lambda r: r**2 / expm1(r)),
    Fit("exp2", {32: 7, 64: 12}, "2^r, for |r| <= 1 / 2", (-0.5, 0.5),
        lambda r: 2**r, lambda r: 2**-r),
    Fit("erf", {32: 8}, "log(erfc(a)) / a, for a <= 4", (0, 4),
        lambda a: log(erfc(a)) / a, lambda a: a * erfc(a) / erf(a)),
    Fit("erfc", {32: 10}, "erfc(a) e^(a^2) / t in t = 2 / (a + 2), for a <= 10.1", (2 / 12.1, 1),
        scaled_erfc, lambda t: 1 / scaled_erfc(t)),
    Fit("log", {32: 8}, "(log(1 + r) - r) / r^2, for 1 + r within a factor of sqrt(2) of 1",
        (sqrt(0.5) - 1, sqrt(2) - 1),
        lambda r: (log(1 + r) - r) / r**2, lambda r: r**2 / log(1 + r)),
    Fit("log", {64: 7}, "The series for log, from its s^3 term on, in s^2", (0, LARGEST_S**2),
        lambda z: log_series(z, 1), lambda z: z),
    Fit("pow", {32: 3}, "The series for log2, from its s^3 term on, in s^2", (0, LARGEST_S**2),
        lambda z: log_series(z, 1) / LN2, lambda z: z),
    Fit("pow", {64: 7}, "The series for log2, from its s^5 term on, in s^2", (0, LARGEST_S**2),
        lambda z: log_series(z, 2) / LN2, lambda z: z**2),
    Fit("sin", {32: 4, 64: 8}, "(sin(r) - r) / r^3 in r^2, for |r| <= pi / 2", (0, (pi / 2)**2),
        lambda z: (sin(sqrt(z)) / sqrt(z) - 1) / z, lambda z: z * sqrt(z) / sin(sqrt(z))),
    Fit("atan", {32: 8}, "(atan(r) - r) / r^3 in r^2, for |r| <= 1", (0, 1),
        lambda z: (atan(sqrt(z)) / sqrt(z) - 1) / z, lambda z: z * sqrt(z) / atan(sqrt(z))),
)


def lawson(basis: Any, target: Any) -> Any:
    """The combination of the columns of `basis` whose greatest distance from `target` is least."""
    scales = np.abs(basis).max(axis=0)
    basis = basis / scales
    weights = np.ones(len(target))
    for _ in range(LAWSON_STEPS):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(basis * root[:, None], target * root, rcond=None)[0]
        weights = weights * np.abs(basis @ solution - target) + np.finfo(float).tiny
        weights = np.maximum(weights / weights.max(), LEAST_WEIGHT)
    return solution / scales


def coefficients(fit: Fit, bits: int) -> list[float]:
    low, high = map(mpf, fit.interval)
    points = [low + (high - low) * (1 - cos(pi * (i + 0.5) / POINTS)) / 2 for i in range(POINTS)]
    samples = [(x, fit.function(x), abs(fit.weight(x))) for x in points]
    length = fit.lengths[bits]
    basis = np.array([[float(w * x**k) for k in range(length)] for x, _, w in samples])
    terms = [mpf(0)] * length
    for fixed in range(length):
        # Each pass fits what the last has left, so doubles are precise enough.
        for _ in range(2):
            errors = np.array([float(w * (y - polyval(terms[::-1], x))) for x, y, w in samples])
            for k, change in enumerate(lawson(basis[:, fixed:], errors), fixed):
                terms[k] += change
        nearest = float(terms[fixed])
        terms[fixed] = mpf(float(np.float32(nearest)) if bits == 32 else nearest)
    return [float(term) for term in terms]


def main() -> None:
    print("/* Written by scripts/polynomials. The terms go from the constant one up. */")
    for fit in FITS:
        print(f"\n/* {fit.meaning} */")
        for bits in fit.lengths:
            terms = ", ".join(re.sub(r"\.?0*p", "p", c.hex()) for c in coefficients(fit, bits))
            kind = "float" if bits == 32 else "double"
            print(f"static constant {kind} {fit.name}_terms_f{bits}[] = {{{terms}}};")


if __name__ == "__main__":
    main()
