#!/usr/bin/env python3
"""Times fam-compile on stacks of the tests' Llama layer, each with weights of its own."""

import argparse
import re
import tempfile
from pathlib import Path

from benchlib.tools import measure

LAYER = Path(__file__).resolve().parents[2] / "test/Models/Inputs/llama_layer.mlir"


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds fam-compile")
    parser.add_argument("--layers", type=int, nargs="+", default=[1, 15, 30])
    options = parser.parse_args()
    for layers in options.layers:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "model.mlir")
            source.write_text(stack(layers))
            command = [options.bin / "fam-compile", source, "-o", Path(folder, "bundle")]
            measure(f"fam-compile, Llama layers: {layers}", command, repeats=1)


if __name__ == "__main__":
    main()
