#!/usr/bin/env python3
"""Times the compilation of models, and a Llama-3-8B layer beside torch.compile.

compile    times fam-compile on stacks of the tests' Llama layer, and on each --model
build      exports the layer at each number of rows and compiles it; needs torch-mlir
simulate   checks a small layer of that form on the simulator; needs torch-mlir
time       checks and times the built layers on a GPU; needs PyTorch, and no LLVM
"""

import argparse
import re
import tempfile
from functools import partial
from pathlib import Path
from types import ModuleType

from benchlib.apart import run_apart
from benchlib.bundles import read_program
from benchlib.results import FAMILY
from benchlib.tools import Failure, make_parser, measure, show

LAYER = Path(__file__).resolve().parents[2] / "test/Models/Inputs/llama_layer.mlir"
SIMULATED_ROWS = 72


def stack(layers: int) -> str:
    """A module whose entry calls `layers` copies of the layer in turn."""
    head, resources = LAYER.read_text().split("{-#")
    aliases, module = head.split("module {", 1)
    function = module[: module.rindex("}")]
    types = re.findall(r"%arg\d: (tensor<\w+>)", function)
    blobs = [blob.rstrip(",") for blob in re.findall(r'torch_tensor\S*: "\w+"', resources)]
    lines = [aliases]
    for i in range(layers):
        copy = function.replace("func.func @main", f"func.func private @layer{i}")
        lines.append(copy.replace("torch_tensor", f"layer{i}"))
    others = "".join(f", %a{i}: {type_}" for i, type_ in enumerate(types[1:]))
    lines.append(f"func.func @main(%x0: {types[0]}{others}) -> {types[0]} {{")
    signature = f"({', '.join(types)}) -> {types[0]}"
    lines += [
        f"%x{i + 1} = call @layer{i}(%x{i}, %a0, %a1, %a2) : {signature}" for i in range(layers)
    ]
    own = [blob.replace("torch_tensor", f"layer{i}") for i in range(layers) for blob in blobs]
    lines.append(f"return %x{layers} : {types[0]}\n}}")
    lines.append("{-# dialect_resources: { builtin: {" + ",\n".join(own) + "} } #-}")
    return "\n".join(lines)


def import_layer() -> ModuleType:
    try:
        from benchlib import layer
    except ImportError as error:
        raise Failure(f"error: this step needs PyTorch, Triton and NumPy: {error}") from None
    return layer


def find_bundle(options: argparse.Namespace, rows: int) -> Path:
    folder: Path = options.folder or options.bin.resolve().parent / "bench"
    return folder / f"llama_layer_{rows}"


def read_launches(bundle: Path) -> list[str]:
    """The first choice of kernel for each launch, and the kind of each other step."""
    program = read_program(bundle)
    return [
        program["kernels"][step["variants"][0]["kernel"]]["name"]
        if step.get("variants")
        else step["kind"]
        for step in program["entries"][0]["steps"]
    ]


def describe_errors(errors: dict[str, float]) -> str:
    return "relative L2 error: " + ", ".join(f"{name} {x:.1e}" for name, x in errors.items())


def time_compilation(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [options.bin / "fam-compile", "-o", Path(folder, "bundle")]
        for layers in options.layers:
            source = Path(folder, "model.mlir")
            source.write_text(stack(layers))
            measure(f"fam-compile, Llama layers: {layers}", [*command, source], repeats=1)
        for model in options.model:
            measure(f"fam-compile, {model}", [*command, model, "--reference=false"], repeats=1)


def build(options: argparse.Namespace) -> None:
    layer = import_layer()
    for rows in options.rows:
        bundle = find_bundle(options, rows)
        layer.build(options.bin, layer.LLAMA_3_8B, rows, bundle)
        launches = read_launches(bundle)
        show(f"Llama-3-8B layer, rows: {rows}", f"{len(launches)} launches: {' '.join(launches)}")


def simulate(options: argparse.Namespace) -> None:
    for rows in (min(rows, SIMULATED_ROWS) for rows in options.rows):
        errors = import_layer().simulate(options.bin, rows)
        show(f"small layer, rows: {rows}", describe_errors(errors))


def time_on_gpu(options: argparse.Namespace) -> None:
    layer = import_layer()
    from benchlib.race import describe_gpu

    print(describe_gpu())
    for rows in options.rows:
        attempt = partial(layer.measure, options.bin, rows, find_bundle(options, rows))
        outcome = run_apart(attempt, 0)
        if outcome.failure:
            raise Failure(f"error: the layer at {rows} rows failed: {outcome.failure}")
        ours, peers = outcome.microseconds[FAMILY], outcome.microseconds[layer.PEER]
        times = f"{FAMILY} {ours:.1f} us, {layer.PEER} {peers:.1f} us, speed {peers / ours:.3f}"
        show(f"Llama-3-8B layer, rows: {rows}", f"{times}; {describe_errors(outcome.errors)}")


def main() -> None:
    steps = {"compile": time_compilation, "build": build, "simulate": simulate, "time": time_on_gpu}
    parser = make_parser(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--step", choices=steps, action="append", help="may be repeated (compile)")
    parser.add_argument("--layers", type=int, nargs="+", default=[1, 15, 30], help="(1 15 30)")
    parser.add_argument("--model", type=Path, action="append", default=[], help="a .mlir file")
    parser.add_argument("--rows", type=int, nargs="+", default=[1, 4096], help="(1 4096)")
    parser.add_argument("--folder", type=Path, help="where bundles go (bench, beside bin)")
    options = parser.parse_args()
    for name in options.step or ["compile"]:
        steps[name](options)


if __name__ == "__main__":
    main()
