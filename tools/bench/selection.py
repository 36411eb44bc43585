#!/usr/bin/env python3
"""Times `fam-opt --family-select` as a whole process, on graphs of growing size."""

import os
import re
import tempfile
from pathlib import Path

from benchlib.tools import make_parser, measure

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
MANIFEST = EXAMPLES / "engine" / "kernels" / "demo" / "common" / "KERNEL_FAMILIES.toml"


def make_model(nodes: int) -> str:
    """Stacks the example decoder layer until it has at least `nodes` nodes."""
    text = (EXAMPLES / "decoder_layer.mlir").read_text()
    start, end = text.index("  %n = "), text.index("  return")
    layer = text[start:end]
    count = -(-nodes // layer.count("family.node"))
    layers = []
    for index in range(count):
        renamed = re.sub(r"%(\w+)", rf"%\g<1>{index}", layer).replace("layer 0", f"layer {index}")
        layers.append(renamed.replace(f"%x{index}", f"%y{index - 1}" if index else "%x"))
    return text[:start] + "".join(layers) + text[end:].replace("%y", f"%y{count - 1}")


def make_products(nodes: int) -> str:
    """A chain of linear nodes on tensors, each of which becomes a launch."""
    lines = ["!t = tensor<4096x4096xbf16>", "func.func @chain(%x0: !t, %w: !t) -> !t {"]
    lines += [
        f'%x{index + 1} = family.node "linear"(%x{index}, %w) into %x0'
        " axes [[m, k], [n, k], [m, n]] : (!t, !t) -> !t"
        for index in range(nodes)
    ]
    return "\n".join([*lines, f"return %x{nodes} : !t", "}"])


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--manifest", type=Path, default=MANIFEST, help="for the decoder layers")
    parser.add_argument("--nodes", type=int, nargs="+", default=[1000, 10000, 100000])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    tool = [str(options.bin / "fam-opt"), "-o", os.devnull]
    query = f"manifest={options.manifest} rows=16 sm-count=48"

    measure("empty input", [*tool, os.devnull], options.repeats)
    with tempfile.TemporaryDirectory() as folder:
        model, products = Path(folder, "model.mlir"), Path(folder, "products.mlir")
        for nodes in options.nodes:
            model.write_text(make_model(nodes))
            products.write_text(make_products(nodes))
            for label, arguments in (
                ("read and print", [str(model)]),
                ("select", [str(model), f"--family-select={query}"]),
                ("report", [str(model), f"--family-report={query}"]),
                ("select launches", [str(products), "--family-select"]),
            ):
                measure(f"{nodes} nodes, {label}", [*tool, *arguments], options.repeats)


if __name__ == "__main__":
    main()
