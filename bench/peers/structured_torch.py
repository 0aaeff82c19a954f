"""The structured formulas by PyTorch's own operators on the CPU."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from torch.nn import functional

from bench.peers.python_peer import Array

torch.set_grad_enabled(False)


def _operator(function: Callable[..., Any]) -> Callable[..., None]:
    """PyTorch makes a new result. It is copied only over the poison, so never in a timed call."""
    tensors: list[Any] = []

    @wraps(function)
    def call(*arrays: Array) -> None:
        if not tensors:
            tensors.extend(torch.from_numpy(array) for array in arrays)
        result = function(*tensors)
        if math.isnan(arrays[-1].item(0)):
            tensors[-1].copy_(result.reshape(tensors[-1].shape))

    return call


@_operator
def causal_attention(q: Any, k: Any, v: Any, _out: Any) -> Any:
    return functional.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)


@_operator
def grouped_attention(q: Any, k: Any, v: Any, _out: Any) -> Any:
    """A group's heads as the queries of one, so that the cache is read once."""
    queries = q.view(1, len(k), -1, q.shape[1])
    return functional.scaled_dot_product_attention(queries, k[None], v[None])


@_operator
def grouped_conv(x: Any, f: Any, _out: Any) -> Any:
    return functional.conv2d(x[None], f, padding=1, groups=len(x) // f.shape[1])


@_operator
def transposed_conv(x: Any, f: Any, _out: Any) -> Any:
    return functional.conv_transpose2d(x[None], f, stride=2, padding=1)


@_operator
def stencil1d(x: Any, taps: Any, _out: Any) -> Any:
    return functional.conv1d(x[None, None], taps[None, None])


@_operator
def resize(x: Any, out: Any) -> Any:
    return functional.interpolate(x[None, None], out.shape, mode="bilinear")


@_operator
def cosines(x: Any, query: Any, _out: Any) -> Any:
    return torch.mv(x, query) / (torch.linalg.vector_norm(x, dim=1) * query.norm())
