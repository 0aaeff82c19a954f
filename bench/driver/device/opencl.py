"""A profiling queue on an OpenCL device, through the ICD loader."""

import ctypes
import weakref
from ctypes import byref, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

from bench.driver.device.side import Call, Device
from bench.driver.problem import BenchError
from bench.peers.python_peer import Array

# OpenCL's constants, without their prefix CL_.
DEVICE_TYPE, DEVICE_NAME, DEVICE_TYPE_GPU, DEVICE_TYPE_ALL = 0x1000, 0x102B, 4, 0xFFFFFFFF
QUEUE_PROFILING_ENABLE, PROFILING_COMMAND_END, MEM_READ_WRITE = 2, 0x1283, 1
MOST_HANDLES = 64
NO_EVENTS = (0, None, None)  # the last arguments of whatever enqueues


def succeed(what: str, status: int) -> None:
    if status != 0:
        raise BenchError(f"{what} gave status {status}")


class OpenCl(Device):
    """The first GPU of any platform, or else the first device."""

    def __init__(self) -> None:
        try:
            self._loader = ctypes.CDLL("libOpenCL.so.1")
        except OSError as error:
            raise BenchError(f"no OpenCL: {error}") from None
        found = [
            (device, (p, d))
            for p, platform in enumerate(self._handles("clGetPlatformIDs"))
            for d, device in enumerate(
                self._handles("clGetDeviceIDs", platform, c_uint64(DEVICE_TYPE_ALL))
            )
        ]
        if not found:
            raise BenchError("there is no OpenCL device")
        self.device, self.position = max(found, key=lambda each: self._is_gpu(each[0]))
        self.name = self._fact(self.device, DEVICE_NAME, (ctypes.c_char * 1024)()).decode()
        self._context = self._create("clCreateContext", None, 1, byref(self.device), None, None)
        self.queue = self._create(
            "clCreateCommandQueue", self._context, self.device, c_uint64(QUEUE_PROFILING_ENABLE)
        )

    def _call(self, name: str, *arguments: object) -> None:
        succeed(name, getattr(self._loader, name)(*arguments))

    def _create(self, name: str, *arguments: object) -> c_void_p:
        function, status = getattr(self._loader, name), c_int32()
        function.restype = c_void_p
        handle = c_void_p(function(*arguments, byref(status)))
        succeed(name, status.value)
        return handle

    def _handles(self, name: str, *arguments: object) -> list[c_void_p]:
        handles, count = (c_void_p * MOST_HANDLES)(), c_uint32()
        status = getattr(self._loader, name)(*arguments, MOST_HANDLES, handles, byref(count))
        return [c_void_p(handle) for handle in handles[: count.value]] if status == 0 else []

    def _fact(self, device: c_void_p, which: int, into: Any) -> Any:
        size = c_size_t(ctypes.sizeof(into))
        self._call("clGetDeviceInfo", device, which, size, byref(into), None)
        return into.value

    def _is_gpu(self, device: c_void_p) -> bool:
        return bool(self._fact(device, DEVICE_TYPE, c_uint64()) & DEVICE_TYPE_GPU)

    def allocate(self, size: int) -> c_void_p:
        """A buffer that lasts as long as its handle."""
        flags = c_uint64(MEM_READ_WRITE)
        buffer = self._create("clCreateBuffer", self._context, flags, c_size_t(size), None)
        weakref.finalize(buffer, self._loader.clReleaseMemObject, c_void_p(buffer.value))
        return buffer

    def _transfer(self, name: str, buffer: c_void_p, array: Array) -> None:
        span = c_size_t(0), c_size_t(array.nbytes)
        self._call(name, self.queue, buffer, True, *span, c_void_p(array.ctypes.data), *NO_EVENTS)

    def place(self, array: Array) -> c_void_p:
        buffer = self.allocate(array.nbytes)
        self.write(buffer, array)
        return buffer

    def write(self, buffer: c_void_p, array: Array) -> None:
        self._transfer("clEnqueueWriteBuffer", buffer, array)

    def read(self, buffer: c_void_p, array: Array) -> None:
        self._transfer("clEnqueueReadBuffer", buffer, array)

    def copier(self, size: int) -> Call:
        source, destination = self.allocate(size), self.allocate(size)
        span = c_size_t(0), c_size_t(size)
        fill = b"copt", c_size_t(4)  # so that the source is really there
        self._call("clEnqueueFillBuffer", self.queue, source, *fill, *span, *NO_EVENTS)
        arguments = self.queue, source, destination, c_size_t(0), *span, *NO_EVENTS
        return lambda: self._call("clEnqueueCopyBuffer", *arguments)

    def _mark(self) -> c_void_p:
        event = c_void_p()
        self._call("clEnqueueMarkerWithWaitList", self.queue, 0, None, byref(event))
        return event

    def _end_of(self, event: c_void_p) -> int:
        moment = c_uint64()
        self._call(
            "clGetEventProfilingInfo",
            event,
            PROFILING_COMMAND_END,
            c_size_t(8),
            byref(moment),
            None,
        )
        self._call("clReleaseEvent", event)
        return moment.value

    def _between(self, start: c_void_p, end: c_void_p) -> float:
        self._call("clFinish", self.queue)
        nanoseconds = self._end_of(end) - self._end_of(start)
        if nanoseconds <= 0:
            raise BenchError(f"{self.name} does not time its markers")
        return nanoseconds * 1e-9
