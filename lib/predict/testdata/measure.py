#!/usr/bin/env python3
"""Time the launches in NAME.tsv on a GPU, and print the table with a column of seconds.

Usage: measure.py NAME. It needs nvcc and CuPy. A time is the median of five runs between two
events, each after reading 256 MiB, so that L2 is cold and clean.
"""

import csv
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
from typing import Any

import cupy  # type: ignore[import-not-found]

ARRAY_BYTES = 2 << 30
TYPES = {
    "int": "int32",
    "unsigned": "uint32",
    "long long": "int64",
    "unsigned long long": "uint64",
    "float": "float32",
    "double": "float64",
    "unsigned char": "uint8",
}
PREPARE = cupy.RawKernel(
    """extern "C" __global__ void prepare(const float *x, float *y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < 64 << 20; i += gridDim.x * blockDim.x) if (x[i] < 0) *y = 1;
  for (long long start = clock64(); clock64() - start < 600000;) {}  // until the host has queued the rest
}""",
    "prepare",
)


def argument(kind: str, text: str | None) -> Any:
    """Return a scalar, or an array that is filled as loop.Bench fills one."""
    dtype = cupy.dtype(TYPES.get(re.sub(r"const|__restrict__|\*", "", kind).strip(), "float32"))
    if "*" not in kind:
        return dtype.type(float(text or 0))
    if text and text.startswith("random"):
        length, low, high = map(int, text.split(":")[1:])
        return cupy.random.randint(low, high, length, dtype="int32")
    if dtype.kind == "f":
        return cupy.random.random(ARRAY_BYTES // dtype.itemsize, dtype=dtype) + dtype.type(0.5)
    return cupy.zeros(ARRAY_BYTES // dtype.itemsize, dtype=dtype)


def main(name: str) -> None:
    source = subprocess.check_output(["cpp", "-P", name + ".cu"], text=True)
    folder = pathlib.Path(tempfile.mkdtemp())
    (folder / "k.cu").write_text(source.replace("__global__", 'extern "C" __global__'))
    subprocess.run(["nvcc", "-O3", "-arch=sm_90", "-cubin", "-o", folder / "k.cubin", folder / "k.cu"], check=True)
    module, other = cupy.RawModule(path=str(folder / "k.cubin")), cupy.ones(64 << 20, dtype="float32")
    parameters = dict(re.findall(r"__global__ void (\w+)\(([^)]*)\)", source))
    print("kernel", "grid", "block", "arguments", "registers", "seconds", sep="\t")
    for row in csv.DictReader(pathlib.Path(name + ".tsv").read_text().splitlines(), delimiter="\t"):
        given = dict(pair.split("=") for pair in row["arguments"].split())
        values = tuple(
            argument(kind, given.get(key))
            for kind, key in re.findall(r"([^,]*?)(\w+)(?:,|$)", parameters[row["kernel"]])
        )
        grid, block = (tuple(map(int, row[key].split(","))) for key in ("grid", "block"))
        kernel, times = module.get_function(row["kernel"]), []
        for _ in range(5):
            start, end = cupy.cuda.Event(), cupy.cuda.Event()
            PREPARE((264,), (1024,), (other, other))
            start.record()
            kernel(grid, block, values)
            end.record()
            end.synchronize()
            times.append(cupy.cuda.get_elapsed_time(start, end) / 1000)
        print(*list(row.values())[:4], kernel.num_regs, f"{statistics.median(times):.4g}", sep="\t", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
