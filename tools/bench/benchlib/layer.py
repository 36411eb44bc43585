"""A Llama decoder layer: its bundles, their check, and their race with `torch.compile`."""

import math
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy
import torch
from torch import Tensor
from torch.nn import functional

from .apart import Announce
from .bundles import Launcher
from .cases import EPSILON, HEAD, compiled
from .race import check_l2, time_in_turns, turn_of
from .results import FAMILY, Outcome
from .tools import run_tool

PEER = "torch.compile"
ROPE_BASE = 500_000
# Family may be this many times as far from the result in f32 as PyTorch is in bf16.
ERROR_FACTOR = 1.5


@dataclass(frozen=True)
class Shape:
    hidden: int
    inner: int
    heads: int
    key_heads: int


LLAMA_3_8B = Shape(hidden=4096, inner=14336, heads=32, key_heads=8)
SMALL = Shape(hidden=64, inner=96, heads=4, key_heads=2)


def seeded(random: numpy.random.RandomState, *shape: int, deviation: float = 1.0) -> Tensor:
    """Uniform numbers that are the same on every machine, so that none need be copied."""
    codes = torch.from_numpy(random.randint(-127, 128, shape, dtype=numpy.int8))
    return codes.bfloat16() * (deviation * math.sqrt(3) / 127)


def normalize(x: Tensor, weight: Tensor) -> Tensor:
    wide = x.float()
    return weight * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + EPSILON)).to(x.dtype)


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return x * cos + torch.cat([-x[..., HEAD // 2 :], x[..., : HEAD // 2]], dim=-1) * sin


class Layer(torch.nn.Module):  # type: ignore[misc]
    """Attends causally to its own rows."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        random = numpy.random.RandomState(0)
        queries, keys = shape.heads * HEAD, shape.key_heads * HEAD
        for name, rows, columns in [
            ("query", queries, shape.hidden),
            ("key", keys, shape.hidden),
            ("value", keys, shape.hidden),
            ("output", shape.hidden, queries),
            ("gate", shape.inner, shape.hidden),
            ("up", shape.inner, shape.hidden),
            ("down", shape.hidden, shape.inner),
        ]:
            self.register_buffer(name, seeded(random, rows, columns, deviation=columns**-0.5))
        for name in ("first_norm", "second_norm"):
            self.register_buffer(name, 1 + seeded(random, shape.hidden, deviation=0.1))

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        normal = normalize(x, self.first_norm)
        q, k, v = (
            functional.linear(normal, weight).unflatten(-1, (-1, HEAD)).transpose(1, 2)
            for weight in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(
            rotate(q, cos, sin), rotate(k, cos, sin), v, is_causal=True, enable_gqa=True
        )
        x = x + functional.linear(attended.transpose(1, 2).flatten(2), self.output)
        normal = normalize(x, self.second_norm)
        gates = functional.silu(functional.linear(normal, self.gate))
        return x + functional.linear(gates * functional.linear(normal, self.up), self.down)


def make_inputs(shape: Shape, rows: int) -> tuple[Tensor, ...]:
    angles = torch.outer(torch.arange(rows), ROPE_BASE ** (torch.arange(0, HEAD, 2) / -HEAD))
    angles = angles.repeat(1, 2)
    x = seeded(numpy.random.RandomState(1), 1, rows, shape.hidden)
    return x, angles.cos().bfloat16(), angles.sin().bfloat16()


def build(tools: Path, shape: Shape, rows: int, bundle: Path) -> None:
    """Exports the layer, which needs torch-mlir, and compiles it for an H100."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "python"))
    from family.export import export

    bundle.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "layer.mlir")
        export(Layer(shape), make_inputs(shape, rows), source)
        run_tool(tools / "fam-compile", source, "-o", bundle, "--chip=sm_90a", "--reference=false")


def check(layer: Layer, inputs: tuple[Tensor, ...], found: Tensor, own: Tensor) -> dict[str, float]:
    """The errors of Family's result and of PyTorch's `own`. Fails unless Family's is right."""
    weights = {name: weight.float() for name, weight in layer.named_buffers()}
    wide = tuple(x.float() for x in inputs)
    expected = torch.func.functional_call(layer, weights, wide).double()
    peers = check_l2(own, expected, math.inf)
    return {FAMILY: check_l2(found, expected, ERROR_FACTOR * peers), "PyTorch": peers}


def simulate(tools: Path, rows: int) -> dict[str, float]:
    """Checks a small layer on the simulator."""
    layer, inputs = Layer(SMALL), make_inputs(SMALL, rows)
    with tempfile.TemporaryDirectory() as scratch:
        bundle, result = Path(scratch, "small"), Path(scratch, "result.npy")
        build(tools, SMALL, rows, bundle)
        paths = [Path(scratch, f"{number}.npy") for number in range(len(inputs))]
        for path, tensor in zip(paths, inputs, strict=True):
            numpy.save(path, tensor.float().numpy())
        flags = [f"--input={path}" for path in paths]
        run_tool(tools / "fam-run", bundle, "--device=sim", *flags, f"--output={result}")
        found = torch.from_numpy(numpy.load(result))
    return check(layer, inputs, found, compiled(layer, False)(*inputs))


def measure(tools: Path, rows: int, bundle: Path, outcome: Outcome, announce: Announce) -> None:
    """Checks and times a bundle on the first GPU. No cache holds the weights from call to call."""
    layer = Layer(LLAMA_3_8B).cuda()
    inputs = tuple(x.cuda() for x in make_inputs(LLAMA_3_8B, rows))
    launcher, result = Launcher(tools, bundle), torch.full_like(inputs[0], math.nan)

    def family() -> Tensor:
        addresses = [tensor.data_ptr() for tensor in (*inputs, result)]
        launcher.launch(addresses, torch.cuda.current_stream().cuda_stream)
        return result

    own, peer = layer(*inputs), partial(compiled(layer, True), *inputs)
    with turn_of(FAMILY, announce):
        family()
    outcome.errors = check(layer, inputs, result, own)
    check(layer, inputs, peer(), own)
    time_in_turns({FAMILY: [family], PEER: [peer]}, outcome, lambda _: None)
    # The replays have used the kernels' workspaces many times since the check.
    result.fill_(math.nan)
    check(layer, inputs, family(), own)
