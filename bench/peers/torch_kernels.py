"""The formulas in PyTorch. Each takes its spec's arguments, and returns the output.

Most leave the output that they are given alone: PyTorch's own way is a new one, from its pool.
"""

import torch
from torch import Tensor
from torch.nn import functional

EPSILON = 1e-5


def matmul(A: Tensor, B: Tensor, C: Tensor) -> Tensor:
    return torch.mm(A, B, out=C)


def matmul_nt(A: Tensor, W: Tensor, C: Tensor) -> Tensor:
    return torch.mm(A, W.T, out=C)


def matmul_bytes(A: Tensor, W: Tensor, C: Tensor) -> Tensor:
    return torch._int_mm(A, W.T, out=C)


def matmul_batch(A: Tensor, B: Tensor, C: Tensor) -> Tensor:
    return torch.bmm(A, B, out=C)


def linear_relu(A: Tensor, W: Tensor, bias: Tensor, C: Tensor) -> Tensor:
    """One kernel of cuBLASLt's, with the bias and ReLU fused."""
    return torch._addmm_activation(bias, A, W.T, out=C)


def saxpy(a: float, x: Tensor, y: Tensor) -> Tensor:
    return y.add_(x, alpha=a)


def gelu(X: Tensor, bias: Tensor, _: Tensor) -> Tensor:
    return functional.gelu(X + bias, approximate="tanh")


def sum(x: Tensor, _: Tensor) -> Tensor:
    return x.sum()


def softmax(X: Tensor, _: Tensor) -> Tensor:
    return X.softmax(dim=1)


def layer_norm(X: Tensor, gain: Tensor, bias: Tensor, _: Tensor) -> Tensor:
    return functional.layer_norm(X, gain.shape, gain, bias, EPSILON)


def rms_norm(X: Tensor, gain: Tensor, _: Tensor) -> Tensor:
    return functional.rms_norm(X, gain.shape, gain, EPSILON)


def log_sum_exp(X: Tensor, _: Tensor) -> Tensor:
    return X.logsumexp(dim=1)


def transpose(X: Tensor, Y: Tensor) -> Tensor:
    return Y.copy_(X.T)
