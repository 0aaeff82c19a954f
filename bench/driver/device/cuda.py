"""PyTorch on its first CUDA device. Import this only where PyTorch is installed."""

from collections.abc import Callable
from typing import Any

import torch

from bench.driver.device.side import Call, Device, Entrant
from bench.peers import torch_kernels
from bench.peers.python_peer import Array


class Cuda(Device):
    def __init__(self) -> None:
        torch.set_float32_matmul_precision("highest")  # no tf32
        self.name: str | None = torch.cuda.get_device_name() if torch.cuda.is_available() else None

    def place(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).cuda()

    def write(self, buffer: torch.Tensor, array: Array) -> None:
        buffer.copy_(torch.from_numpy(array))

    def read(self, buffer: torch.Tensor, array: Array) -> None:
        torch.from_numpy(array).copy_(buffer)

    def copier(self, size: int) -> Call:
        source = torch.randint(256, (size,), dtype=torch.uint8, device="cuda")
        destination = torch.empty_like(source)
        return lambda: destination.copy_(source)

    def _mark(self) -> Any:
        event = torch.cuda.Event(enable_timing=True)
        event.record()
        return event

    def _between(self, start: Any, end: Any) -> float:
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e-3

    def entrant(
        self, name: str, kernel: str, scalars: list[float], arrays: list[Array], compiled: bool
    ) -> Entrant:
        function: Callable[..., torch.Tensor] = getattr(torch_kernels, kernel)
        if compiled:
            function = torch.compile(function, dynamic=False)
        buffers = [self.place(array) for array in arrays]

        def call() -> None:
            buffers[-1] = function(*scalars, *buffers)

        return Entrant(name, f"PyTorch {torch.__version__}", self, buffers, call)

    def narrow_entrant(
        self, name: str, kernel: str, value_type: str, arrays: list[Array]
    ) -> Entrant:
        """The arrays hold the bits of f16 or bf16, or else plain values."""
        function: Callable[..., torch.Tensor] = getattr(torch_kernels, kernel)
        dtype = {"f16": torch.float16, "bf16": torch.bfloat16}.get(value_type)
        buffers = [self.place(array) for array in arrays]
        views = [buffer.view(dtype or buffer.dtype) for buffer in buffers]

        def call() -> None:
            torch.set_float32_matmul_precision("high")
            buffers[-1] = function(*views).view(buffers[-1].dtype)
            torch.set_float32_matmul_precision("highest")

        return Entrant(name, f"PyTorch {torch.__version__}", self, buffers, call)
