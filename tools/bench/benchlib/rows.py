"""The suite's rows: what each computes, at which sizes, and the speed that it aims at."""

from dataclasses import dataclass
from pathlib import Path
from string import Template

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
INT4_BLOCK = 512
HEAD = 128

Sizes = dict[str, int]


@dataclass(frozen=True)
class Row:
    title: str
    workload: str
    """Names a file in workloads/ and an entry of cases.CASES."""
    sizes: Sizes
    small_sizes: Sizes
    """For the simulator. They keep what is odd about the real ones."""
    peer: str
    """The peer that the target was set against, which a valid run must include."""
    target: float
    """The fastest peer's time over Family's."""
    weak_peer: bool = False


def make_source(workload: str, sizes: Sizes) -> str:
    return Template((WORKLOADS / f"{workload}.mlir.in").read_text()).substitute(sizes)


def write_source(workload: str, sizes: Sizes, path: Path) -> Path:
    path.write_text(make_source(workload, sizes))
    return path


def linear(m: int, n: int, k: int, target: float, peer: str = "cuBLAS", weak: bool = False) -> Row:
    small = {"m": min(m, 200), "n": 264 + n % 8, "k": (2048 if k > 8192 else 256) + k % 64}
    return Row(
        f"linear {m} x {n} x {k}", "linear", {"m": m, "n": n, "k": k}, small, peer, target, weak
    )


def int4(m: int, target: float, weak: bool = False) -> Row:
    full, small = (
        {"m": m, "n": n, "k": k, "blocks": k // INT4_BLOCK} for n, k in ((14336, 4096), (128, 1024))
    )
    title = f"int4 linear {m} x 14336 x 4096, groups of 128"
    return Row(title, "linear_int4", full, small, "ATen", target, weak)


def matrix(name: str, workload: str, m: int, n: int, target: float) -> Row:
    """A memory-bound op on m x n elements."""
    small = {"m": 72, "n": 200} if workload == "transpose" else {"m": 3, "n": n}
    return Row(f"{name} {m} x {n}", workload, {"m": m, "n": n}, small, "torch.compile", target)


def vector(title: str, workload: str, target: float, weak: bool = False, **more: int) -> Row:
    return Row(title, workload, {"n": 2**26, **more}, {"n": 2**17, **more}, "ATen", target, weak)


def attention(title: str, batch: int, length: int, causal: int, target: float) -> Row:
    sizes = {"batch": batch, "heads": 16, "length": length, "head": HEAD, "causal": causal}
    small = sizes | {"batch": min(batch, 2), "heads": 2, "length": 256}
    return Row(title, "attention", sizes, small, "cuDNN", target)


def layer(rows: int) -> Row:
    """A layer of Llama-3-8B, which is timed as a row is but counts in no mean."""

    def sizes(rows: int, hidden: int, inner: int, heads: int, group: int) -> Sizes:
        widths = {"queries": heads * group * HEAD, "keys_and_values": 2 * heads * HEAD}
        return dict(rows=rows, hidden=hidden, inner=inner, heads=heads, group=group, **widths)

    full, small = sizes(rows, 4096, 14336, 8, 4), sizes(min(rows, 72), 64, 96, 2, 2)
    return Row(f"Llama-3-8B layer, rows: {rows}", "layer", full, small, "torch.compile", 1.00)


LAYER_ROWS = (1, 4096)
SMALL_PRODUCT = {"m": 200, "n": 272, "k": 256}
ROWS = dict(
    enumerate(
        [
            linear(4096, 4096, 4096, 1.00),
            linear(8192, 8192, 8192, 1.00, peer="Triton"),
            linear(4096, 14336, 4096, 1.00),
            linear(2048, 2048, 2048, 1.00),
            linear(3000, 5000, 2008, 1.00),
            linear(1152, 4096, 14336, 1.00),
            linear(128, 4096, 4096, 1.05),
            linear(16, 14336, 4096, 1.05),
            linear(1, 4096, 4096, 1.25),
            linear(256, 256, 65536, 1.00),
            linear(4096, 50257, 768, 4.00, weak=True),
            Row(
                "SwiGLU 4096 x (2 x 14336) x 4096",
                "swiglu",
                {"m": 4096, "n": 14336, "k": 4096},
                SMALL_PRODUCT,
                "torch.compile",
                1.08,
            ),
            Row(
                "fp8 linear 4096 x 4096 x 4096, fast accumulation",
                "linear_fp8",
                {"m": 4096, "n": 4096, "k": 4096},
                SMALL_PRODUCT,
                "cuBLAS",
                1.00,
            ),
            int4(1, 1.30),
            int4(16, 4.00, weak=True),
            matrix("RMS norm", "rms_norm", 16384, 4096, 1.00),
            matrix("RMS norm", "rms_norm", 16, 4096, 1.00),
            matrix("RMS norm", "rms_norm", 1024, 131072, 1.40),
            matrix("layer norm", "layer_norm", 16384, 4096, 1.05),
            matrix("softmax", "softmax", 16384, 4096, 1.60),
            matrix("softmax", "softmax", 1024, 131072, 1.60),
            matrix("SiLU(a) * b,", "silu_mul", 4096, 14336, 1.00),
            matrix("transpose", "transpose", 8192, 8192, 1.05),
            vector("sum of 2^26 f32", "sum", 1.00),
            vector("scan of 2^26 f32", "scan", 1.20, m=1),
            vector("histogram of 2^26 i32, 256 bins", "histogram", 2.50, weak=True, bins=256),
            attention("attention, batch 4, 16 heads, 4096 x 128", 4, 4096, 0, 1.03),
            attention("causal attention, 16 heads, 16384 x 128", 1, 16384, 1, 1.10),
            Row(
                "decode attention, batch 32, 32/8 heads, 4096 keys x 128",
                "decode",
                {"batch": 32, "heads": 8, "group": 4, "length": 4096, "head": HEAD},
                {"batch": 2, "heads": 2, "group": 4, "length": 256, "head": HEAD},
                "PyTorch SDPA",
                1.00,
            ),
        ],
        start=1,
    )
)
