"""Triangular products by SciPy's BLAS, in place, and a long filter by Fourier transforms."""

from scipy import signal
from scipy.linalg import blas

from bench.peers.python_peer import Array


def gram(a: Array, c: Array) -> None:
    blas.ssyrk(1, a.T, c=c.T, trans=1, lower=0, overwrite_c=1)


def triangular_product(lower: Array, b: Array, c: Array) -> None:
    c[:] = b
    blas.strmm(1, lower.T, c.T, side=1, lower=0, overwrite_b=1)


def stencil1d(x: Array, taps: Array, y: Array) -> None:
    y[:] = signal.oaconvolve(x, taps[::-1], "valid")
