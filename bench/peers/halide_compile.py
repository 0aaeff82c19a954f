"""Autoschedules one of halide_kernels.py for fixed sizes, into libpipeline.a and kernel.h.

It takes a contestant's settings, with `scheduler`, `threads`, `folder` and any `beam_size`.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import halide as hl

from bench.peers import halide_kernels

Layout = tuple[list[int], str, str]  # shape, role, type
TYPE_CODES = {"f32": "halide_type_float", "i32": "halide_type_int"}


def _dimensions(shape: list[int]) -> list[tuple[int, int]]:
    """Extents and strides, the contiguous one first."""
    extents = shape[::-1]
    return [(extent, math.prod(extents[:i])) for i, extent in enumerate(extents)]


def _fix_shape(buffer: Any, shape: list[int]) -> None:
    for i, (extent, stride) in enumerate(_dimensions(shape)):
        buffer.dim(i).set_bounds(0, extent).set_stride(stride).set_estimate(0, extent)
    buffer.set_host_alignment(64)


def _header(layouts: list[Layout], passed: list[int]) -> str:
    lines = ['#include "pipeline.h"', "static inline int kernel(void *const *arrays) {"]
    for place, i in enumerate(passed):
        shape, _, value_type = layouts[i]
        dimensions = ", ".join(f"{{0, {size}, {stride}}}" for size, stride in _dimensions(shape))
        lines += [
            f"static halide_dimension_t d{place}[] = {{{dimensions}}};",
            f"halide_buffer_t b{place} = {{.host = arrays[{i}], .dimensions = {len(shape)},",
            f"    .dim = d{place}, .type = {{{TYPE_CODES[value_type]}, 32, 1}}}};",
        ]
    buffers = ", ".join(f"&b{place}" for place in range(len(passed)))
    return "\n".join([*lines, f"return pipeline({buffers});", "}", ""])


def main() -> None:
    settings = dict(word.split("=", 1) for word in sys.argv[1:])
    layouts: list[Layout] = json.loads(settings["layouts"])
    read = [i for i, (_, role, _) in enumerate(layouts) if role != "out"]
    written = [i for i, (_, role, _) in enumerate(layouts) if role != "in"]
    inputs = [hl.ImageParam(hl.Float(32), len(layouts[i][0]), f"input{i}") for i in read]
    for i, image in zip(read, inputs, strict=True):
        _fix_shape(image, layouts[i][0])

    sizes = {name: int(value) for name, value in settings.items() if name.isupper()}
    scalars = [float(settings["scalar"])] if "scalar" in settings else []
    value = getattr(halide_kernels, settings["kernel"])(sizes, *scalars, *inputs)
    shape = layouts[written[0]][0]
    indices = (halide_kernels.x, halide_kernels.y, halide_kernels.z, halide_kernels.w)
    result = hl.Func("result")
    result[indices[: len(shape)]] = tuple(value) if isinstance(value, list) else value
    result.set_estimates([(0, extent) for extent in shape[::-1]])
    _fix_shape(result.output_buffers()[0], shape)  # any others follow it

    scheduler, folder = settings["scheduler"], Path(settings["folder"])
    plugins = Path(hl.__file__).parent.glob(f"lib*/libautoschedule_{scheduler.lower()}.so")
    hl.load_plugin(str(next(plugins)))
    target = hl.get_host_target().with_feature(hl.TargetFeature.NoAsserts)
    pipeline = hl.Pipeline(result)
    parameters = {"parallelism": settings["threads"]}
    if "beam_size" in settings:
        parameters["beam_size"] = settings["beam_size"]
    pipeline.apply_autoscheduler(target, hl.AutoschedulerParams(scheduler, parameters))
    files = {
        hl.OutputFileType.static_library: str(folder / "libpipeline.a"),
        hl.OutputFileType.c_header: str(folder / "pipeline.h"),
    }
    pipeline.compile_to(files, inputs, "pipeline", target)
    (folder / "kernel.h").write_text(_header(layouts, read + written))


if __name__ == "__main__":
    main()
