"""The sections of bench/gpu."""

import importlib.util
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from bench.driver import command, kernels
from bench.driver.device import clblast, clblast_tuner, narrow
from bench.driver.device.contest import Contest
from bench.driver.device.opencl import OpenCl
from bench.driver.device.side import Device, Entrant
from bench.driver.kernels import Kernel
from bench.driver.results import Result
from bench.driver.section import Measurement, Row, Section, Setting
from bench.driver.workshop import Workshop
from bench.peers import numpy_kernels

if TYPE_CHECKING:
    from bench.driver.device.cuda import Cuda

CUBLAS, CLBLAST, TUNED_CLBLAST = "cuBLAS", "CLBlast", "CLBlast-tuned"
PYTORCH, COMPILED, COPY = "PyTorch", "torch.compile", "copy"
ON_CPU, WITH_TRANSFERS = "copt-CPU", "copt-transfers"
SHAPES = [(side,) * 3 for side in (4096, 2048, 1024, 1000)]
SHAPES += [(128, 3072, 768), (35, 700, 2048), (1760, 16, 1760)]

_opencl = cache(OpenCl)


@cache
def _cuda() -> "Cuda | None":
    """Only if it is the card that OpenCL has."""
    if not importlib.util.find_spec("torch"):
        return None
    from bench.driver.device.cuda import Cuda

    cuda = Cuda()
    return cuda if cuda.name == _opencl().name else None


def _pytorch(name: str, contest: Contest) -> list[Entrant]:
    if not (cuda := _cuda()):
        return []
    kernel = contest.kernel.name
    return [cuda.entrant(name, kernel, contest.scalars, contest.arrays, name == COMPILED)]


def _clblast(name: str, contest: Contest) -> list[Entrant]:
    workshop, sizes = contest.workshop, list(contest.kernel.sizes.values())
    try:
        library = clblast.ClBlast(contest.device, workshop.libraries.get(CLBLAST.lower()))
    except OSError:
        return []
    variant = "as installed"
    if name == TUNED_CLBLAST:
        device = contest.device
        trials = clblast_tuner.tuned_trials(device.name, device.position, sizes, workshop.folder)
        if not trials:
            return []
        library.use(trials[0])
        variant = f"the best of {len(trials)} trials: {trials[0]}"
    return [library.entrant(name, variant, sizes, contest.buffers)]


def _copies(name: str, contest: Contest) -> list[Entrant]:
    """They read and write as many bytes in all as the kernel must."""
    moved = sum(array.size * (1 + (array.role == "inout")) for array in contest.kernel.arrays)
    size = moved // 2 // 4096 * 4096  # whole pages, for the widest loads
    sides: dict[str, Device | None] = {"OpenCL": contest.device, "CUDA": _cuda()}
    return [Entrant(name, api, side, [], side.copier(size)) for api, side in sides.items() if side]


def _from_host(name: str, contest: Contest) -> list[Entrant]:
    return [contest.copt_from_host(name, on_device=name == WITH_TRANSFERS)]


RIVALS: dict[str, Callable[[str, Contest], list[Entrant]]] = {
    **dict.fromkeys((CUBLAS, PYTORCH, COMPILED), _pytorch),
    **dict.fromkeys((CLBLAST, TUNED_CLBLAST), _clblast),
    **dict.fromkeys((ON_CPU, WITH_TRANSFERS), _from_host),
    COPY: _copies,
}


def _race(kernel: Kernel, rivals: list[str], workshop: Workshop, setting: Setting) -> Measurement:
    def measure() -> Result:
        with closing(Contest(kernel, workshop, _opencl(), setting.threads)) as contest:
            wanted = filter(workshop.wants, rivals)
            others = [entrant for name in wanted for entrant in RIVALS[name](name, contest)]
            result = contest.race([contest.copt(), *others])
        if {ON_CPU, WITH_TRANSFERS} <= result.seconds.keys():
            gain = result.seconds[ON_CPU] / result.seconds[WITH_TRANSFERS]
            result.notes.append(f"with transfers, {gain:.2f} times as fast as on the CPU")
        return result

    return measure


def _section(name: str, title: str, chosen: list[Kernel], rivals: list[str]) -> Section:
    rows = []
    for kernel in chosen:
        race = partial(_race, kernel, rivals)
        if kernel.name == "matmul" and ON_CPU not in rivals and not kernel.general:
            m, n, k = kernel.sizes.values()
            rows.append(Row(f"{m}x{n}x{k}", race, 2 * m * n * k))
        else:
            rows.append(Row(kernel.name, race))
    return Section(name, title, rows, yardsticks=tuple(rivals))


def _race_narrow(
    case: narrow.Case, rival: str, workshop: Workshop, setting: Setting
) -> Measurement:
    def measure() -> Result:
        contest = narrow.NarrowContest(case, workshop, _opencl())
        entrants = [contest.copt(setting.threads)]
        if workshop.wants(rival) and (cuda := _cuda()):
            entrants.append(cuda.narrow_entrant(rival, case.peer, case.type, contest.arrays))
        return contest.race(entrants)

    return measure


def _narrow_section(name: str, title: str, cases: list[narrow.Case], rival: str) -> Section:
    rows = [Row(case.name, partial(_race_narrow, case, rival), case.operations) for case in cases]
    return Section(name, title, rows, yardsticks=(rival,))


def _narrow_sections() -> list[Section]:
    products = [narrow.product(name, 4096, 4096, 4096) for name in ("bf16", "f16", "tf32")]
    products += [
        narrow.product("tf32", 4096, 4096, 4096, "nt"),
        narrow.product("bf16", 4096, 4096, 4096, "relu"),
        narrow.product("bf16", 4000, 4000, 4000, "any"),
        narrow.product("bf16", 1024, 1024, 1024, "batch"),
        narrow.product("bf16", 2047, 2047, 2047),
        narrow.product("bf16", 128, 3072, 768, "nt"),
    ]
    rows = [
        narrow.rows_of("rms_norm", "bf16", 1, numpy_kernels.rms_norm),
        narrow.rows_of("softmax", "f16", 0, numpy_kernels.softmax),
    ]
    return [
        _narrow_section("tensor", "On tensor cores", products, CUBLAS),
        _narrow_section(
            "bytes", "Products of bytes", [narrow.byte_product(4096, 4096, 4096)], CUBLAS
        ),
        _narrow_section("halves", "Bound by memory, in 16 bits", rows, PYTORCH),
    ]


def sections() -> list[Section]:
    products = [kernels.matmul(*shape) for shape in SHAPES]
    large = {kernel.name: kernel for kernel in kernels.large()}
    streams = [
        large[name] for name in ("saxpy", "gelu", "sum", "softmax", "layer_norm", "transpose")
    ]
    chains = [large[name] for name in ("gelu", "rms_norm", "log_sum_exp")]
    both = [products[0], large["saxpy"], large["softmax"]]
    general = [products[0], large["gelu"], large["softmax"], large["transpose"]]
    general = [replace(kernel, general=True) for kernel in general]
    return [
        _section("matmul", "Matrix products", products, [CUBLAS, CLBLAST]),
        _section("memory", "Bound by memory", streams, [COPY, PYTORCH]),
        _section("fused", "Fused chains", chains, [COMPILED]),
        _section("general", "With run-time sizes", general, [PYTORCH]),
        *_narrow_sections(),
        _section("cpu", "Beside copt on the CPU", both, [ON_CPU, WITH_TRANSFERS]),
        # Last, because CLBlast keeps the tuned parameters.
        _section("clblast", "Beside CLBlast after its tuner", products[:1], [TUNED_CLBLAST]),
    ]


if __name__ == "__main__":
    sys.exit(command.main("gpu", sections(), threads="all"))
