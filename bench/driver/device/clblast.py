"""CLBlast's f32 product, as installed or with the parameters that its own tuner finds."""

import ctypes
from ctypes import byref, c_char_p, c_float, c_size_t, c_void_p
from pathlib import Path

from bench.driver.device.clblast_tuner import Parameters
from bench.driver.device.opencl import OpenCl, succeed
from bench.driver.device.side import Entrant

ROW_MAJOR, NO_TRANSPOSE, SINGLE = 101, 111, 32


class ClBlast:
    def __init__(self, device: OpenCl, library: Path | None) -> None:
        """Raises OSError if it is not installed."""
        self._device = device
        self._library = ctypes.CDLL(str(library or "libclblast.so.1"))

    def use(self, parameters: Parameters) -> None:
        """For all later products of this process."""
        count = len(parameters)
        names = (c_char_p * count)(*(name.encode() for name in parameters))
        values = (c_size_t * count)(*parameters.values())
        status = self._library.CLBlastOverrideParameters(
            self._device.device, b"Xgemm", SINGLE, c_size_t(count), names, values
        )
        succeed("CLBlastOverrideParameters", status)

    def entrant(
        self, name: str, variant: str, sizes: list[int], buffers: list[c_void_p]
    ) -> Entrant:
        """It gets its scratch buffer once, and not in every call."""
        m, n, k = map(c_size_t, sizes)
        shape = ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k
        start, queue, size = c_size_t(0), byref(self._device.queue), c_size_t()
        status = self._library.CLBlastSGemmTempBufferSize(
            *shape, start, k, start, n, start, n, queue, byref(size)
        )
        succeed("CLBlastSGemmTempBufferSize", status)
        scratch = self._device.allocate(size.value) if size.value else None
        a, b, c = buffers
        arguments = (*shape, c_float(1), a, start, k, b, start, n, c_float(0), c, start, n)

        def call() -> None:
            status = self._library.CLBlastSgemmWithTempBuffer(*arguments, queue, None, scratch)
            succeed("CLBlastSgemm", status)

        return Entrant(name, variant, self._device, buffers, call)
