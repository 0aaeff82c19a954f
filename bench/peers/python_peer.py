"""A contestant for the kernels of a Python module: see bench/harness/harness.h.

The settings `module` and `kernel` name a function. It takes the sizes named in `passed`, any
`scalar`, and the arrays. With no `memory`, this makes one call on zeros, to fill a JIT's cache.
"""

import ctypes
import importlib
import json
import mmap
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DTYPES = {"f32": np.float32, "f64": np.float64, "i32": np.int32, "i64": np.int64, "bf16": np.int16}


def _arrays(settings: dict[str, str]) -> list[Array]:
    offsets = [int(word[6:].split(":")[0]) for word in sys.argv if word.startswith("array=")]
    memory = mmap.mmap(int(settings["memory"]), 0) if offsets else None
    return [
        np.ndarray(shape, DTYPES[name], memory, offsets[i])
        if memory
        else np.zeros(shape, DTYPES[name])
        for i, (shape, _, name) in enumerate(json.loads(settings["layouts"]))
    ]


def main() -> None:
    settings = dict(word.split("=", 1) for word in sys.argv[1:])
    kernel = getattr(importlib.import_module(settings["module"]), settings["kernel"])
    arguments: list[object] = [int(settings[name]) for name in settings["passed"].split()]
    arguments += [np.float32(settings["scalar"])] if "scalar" in settings else []
    arguments += _arrays(settings)
    if "memory" not in settings:
        kernel(*arguments)
        return

    def run(_context: int, calls: int) -> None:
        for _ in range(calls):
            kernel(*arguments)

    run(0, 1)
    callback = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(run)
    ctypes.CDLL(settings["harness"]).harness_serve(callback, None)


if __name__ == "__main__":
    main()
