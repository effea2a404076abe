"""Times the mapped kernels of layers.c beside PyTorch without TF32.

usage: pytorch.py FOLDER tuning|held-out

FOLDER holds KERNEL.cu, or KERNEL.LABEL.cu for each of several mappings. Each is compiled, checked
against PyTorch and timed. A time is the sum of a call's kernels as the profiler sees them, and the
least of several calls. A line has the kernel, label, sizes, both times in ms, and their ratio.
"""

import ctypes
import importlib
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

torch: Any = importlib.import_module("torch")
F = torch.nn.functional

SIZES: dict[str, dict[str, list[tuple[int, ...]]]] = {
    "tuning": {
        "square": [
            (4096, 4096, 4096),
            (2048, 2048, 2048),
            (1024, 1024, 1024),
            (1001, 1001, 1001),
            (512, 512, 512),
            (16, 4096, 4096),
            (4096, 16, 4096),
        ],
        "transposed": [(4096, 1024, 768)],
        "batched": [(64, 512, 512, 512), (256, 128, 128, 64)],
        "matvec": [(8192, 8192), (65536, 500)],
        "vecmat": [(8192, 8192)],
        "convolution": [(32, 64, 64, 56, 56), (32, 128, 128, 28, 28), (16, 256, 256, 14, 14)],
        "unpadded": [(32, 128, 128, 28, 28)],
        "softmax": [(8192, 4096), (65536, 256), (16384, 1024), (1024, 50257)],
        "layernorm": [(32768, 768), (8192, 4096)],
        "rmsnorm": [(8192, 4096)],
        "transpose": [(8192, 8192)],
        "dot": [(1 << 26,), (1 << 22,)],
    },
    # These were written down before any tuning.
    "held-out": {
        "square": [(3072, 3072, 3072)],
        "transposed": [(2000, 3000, 1024)],
        "batched": [(48, 384, 320, 192)],
        "matvec": [(12000, 6000)],
        "convolution": [(24, 96, 160, 40, 40)],
        "softmax": [(12288, 3000)],
        "layernorm": [(20000, 1536)],
        "transpose": [(6000, 9000)],
        "stencil": [(400,)],
        "dot": [(50_000_000,)],
    },
}


def seven_points(a: Any) -> Any:
    c, low, high = slice(1, -1), slice(None, -2), slice(2, None)
    return 0.4 * a[c, c, c] + 0.1 * (
        a[low, c, c] + a[high, c, c] + a[c, low, c] + a[c, high, c] + a[c, c, low] + a[c, c, high]
    )


# For each kernel: the shapes of its inputs, given its sizes, and PyTorch's way to its output.
KERNELS: dict[str, tuple[Callable[..., list[tuple[int, ...]]], Callable[..., Any]]] = {
    "square": (lambda m, n, k: [(m, k), (k, n)], torch.mm),
    "transposed": (lambda m, n, k: [(m, k), (n, k), (n,)], F.linear),
    "batched": (lambda b, m, n, k: [(b, m, k), (b, k, n)], torch.bmm),
    "matvec": (lambda m, n: [(m, n), (n,)], torch.mv),
    "vecmat": (lambda m, n: [(m, n), (m,)], lambda a, x: x @ a),
    "convolution": (
        lambda n, c, o, h, w: [(n, c, h, w), (o, c, 3, 3), (o,)],
        lambda x, f, b: F.conv2d(x, f, b, padding=1),
    ),
    "unpadded": (lambda n, c, o, h, w: [(n, c, h + 2, w + 2), (o, c, 3, 3)], F.conv2d),
    "softmax": (lambda m, n: [(m, n)], lambda x: torch.softmax(x, 1)),
    "layernorm": (lambda m, n: [(m, n), (n,), (n,)], lambda x, w, b: F.layer_norm(x, w.shape, w, b)),
    "rmsnorm": (lambda m, n: [(m, n), (n,)], lambda x, w: F.rms_norm(x, w.shape, w, 1e-5)),
    "transpose": (lambda m, n: [(m, n)], lambda a: a.t().contiguous()),
    "stencil": (lambda n: [(n, n, n)], seven_points),
    "dot": (lambda n: [(n,), (n,)], torch.dot),
}


def milliseconds(call: Callable[[], Any], repeats: int) -> float:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(repeats):
            call()
        torch.cuda.synchronize()
    events = [
        e for e in profile.events() if e.device_type.name == "CUDA" and not e.name.startswith(("Memcpy", "Memset"))
    ]
    times = [e.time_range.elapsed_us() for e in sorted(events, key=lambda e: e.time_range.start)]
    each = len(times) // repeats
    return float(min(sum(times[i * each : (i + 1) * each]) for i in range(repeats))) / 1000


def build(source: Path) -> Path:
    library = source.with_suffix(".so")
    subprocess.run(
        ["nvcc", "-O3", "-arch=native", "-w", "-shared", "-Xcompiler=-fPIC", source, "-o", library], check=True
    )
    return library


def compare(name: str, sizes: tuple[int, ...], libraries: list[Path]) -> None:
    shapes, peer = KERNELS[name]
    if name == "stencil":
        peer = torch.compile(peer)
    inputs = [torch.rand(shape, device="cuda") - 0.25 for shape in shapes(*sizes)]
    want = peer(*inputs)
    theirs = milliseconds(lambda: peer(*inputs), 8)
    arrays = [
        torch.empty(x.shape, pin_memory=True).copy_(x) for x in [*inputs, inputs[0] if name == "stencil" else want]
    ]
    for library in libraries:
        function = getattr(ctypes.CDLL(str(library)), name)
        function.restype = ctypes.c_float
        arrays[-1].zero_()
        arguments = [*sizes, *(ctypes.c_void_p(x.data_ptr()) for x in arrays)]
        returned = function(*arguments)
        got = (
            torch.tensor(returned)
            if name == "dot"
            else arrays[-1][1:-1, 1:-1, 1:-1]
            if name == "stencil"
            else arrays[-1]
        )
        error = float((got.cuda() - want).norm() / want.norm())
        ours = milliseconds(partial(function, *arguments), 4)
        label = "".join(library.suffixes[:-1]).lstrip(".") or "-"
        print(
            name,
            label,
            "x".join(map(str, sizes)),
            f"{ours:.4f} {theirs:.4f} {theirs / ours:.2f}",
            "" if error < 1e-4 else f"WRONG by {error}",
            flush=True,
        )


def main() -> None:
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    with ThreadPoolExecutor() as pool:
        libraries = list(pool.map(build, sorted(Path(sys.argv[1]).resolve().glob("*.cu"))))
    for name, cases in SIZES[sys.argv[2]].items():
        if own := [library for library in libraries if library.name.split(".")[0] == name]:
            for sizes in cases:
                compare(name, sizes, own)


if __name__ == "__main__":
    main()
