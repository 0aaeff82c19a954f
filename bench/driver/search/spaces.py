"""The sub-spaces that are recorded. Their specs and recordings are in bench/spaces."""

from dataclasses import dataclass
from pathlib import Path

from bench.driver.problem import ROOT


@dataclass(frozen=True)
class Subspace:
    name: str
    template: str
    varied: str  # `name=value,value` words; other parameters stay as in the first guess
    held_out: bool = False  # not to be looked at while working on the search

    @property
    def spec(self) -> Path:
        return ROOT / "bench/spaces" / f"{self.name}.yaml"

    @property
    def recording(self) -> Path:
        return self.spec.with_suffix(".times")

    @property
    def parameters(self) -> dict[str, list[str]]:
        pairs = (word.split("=") for word in self.varied.split())
        return {name: values.split(",") for name, values in pairs}


SUBSPACES = [
    Subspace(
        "product",
        "contraction",
        "rows=2,3,4,5,6,8,12 width=1,2,3,4 pack_rows=no,lines,interleaved"
        " pack_columns=no,fused,interleaved unroll=1,4 depth=32,256",
    ),
    Subspace(
        "layer_norm",
        "rows",
        "rows=1,2,4,8 vectors=1,2,3,4,6,8 next_rows=no,all ways=1,2,4 one_pass=0,1 streams=0,1",
    ),
    Subspace(
        "transpose",
        "map",
        "orientation=1,2 rows=1,4,8,16 vectors=1,2,4 row_block=16,64,256 column_block=16,64,256"
        " order=blocks_inside,blocks_outside",
    ),
    Subspace(
        "convolution",
        "convolution",
        "lanes_along=1,2 spots=1,2,3,4,6 filters=1,2,3,4,6,8 points=64,512 depth=32,144"
        " pack=no,ahead unroll=1,9",
        held_out=True,
    ),
    Subspace(
        "stencil",
        "map",
        "rows=1,2,3,4,8 vectors=1,2,4,8 row_block=4,16,128 column_block=32,128,4096 prefetch=0,512",
        held_out=True,
    ),
    Subspace(
        "min_plus",
        "contraction",
        "rows=2,3,4,6,8,12 width=1,2,3,4 pack_rows=no,lines,interleaved unroll=4,8,16"
        " lanes_along=1,2 depth=16,128",
        held_out=True,
    ),
]
