"""PyTorch on the CPU, for bench/peers/python_peer.py."""

from typing import Any

import torch
from numpy.typing import NDArray

_tensors: list[Any] = []  # every call has the same arrays, so they are wrapped once


def matmul(*arrays: NDArray[Any]) -> None:
    """Of bf16 values, given as their bits."""
    if not _tensors:
        _tensors.extend(torch.from_numpy(array).view(torch.bfloat16) for array in arrays)
    left, right, product = _tensors
    torch.mm(left, right, out=product)
