#!/usr/bin/env python3
"""Times `fam-opt --family-check` as a whole process, on trees of growing size."""

import os
import tempfile
from pathlib import Path

from benchlib.tools import make_parser, measure, show

FILES_PER_FAMILY = 10
HEAD_DIMS = (64, 96, 128, 256)
HEADER = """schema = 1
hardware = "bench"
[roofline]
dram_gbps = 250.0
bf16_tflops = 100.0
fp8_tflops = 200.0
nvfp4_tflops = 400.0
context_tokens = 1024
"""
FAMILY = """
[[family]]
id = "{name}"
description = "attention"
kernels = ["{name}::decode", "{name}::verify"]
rows = [1, 64]
compute = "cuda_core"
op = [{{ op = "paged_attention" }}]
param = [
  {{ name = "hd", kind = "compile", from = "dim:head_dim" }},
  {{ name = "kv", kind = "policy", from = "setting:kv_cache_dtype" }},
]
discover = [
  {{ kind = "macro", file = "{source}", name = "ATT", args = {{ hd = 1 }} }},
  {{ kind = "file", glob = "kernels/*_{name}.cu", values = {{ kv = "fp8" }} }},
]
evidence = [{{ point = {{ hd = "64", kv = "bf16" }}, rows = [1, 8], microbench = "none" }}]
[family.pipeline.paged_attention]
in = ["bf16"]
cache = "{{kv}}"
scores = "f32"
softmax = "f32"
accumulate = "f32"
out = ["bf16"]
"""
POINT = """[[family.point]]
values = {{ hd = "{hd}", kv = "{kv}" }}
how = "{how}"
files = ["{path}"]
"""
# Each source has 400 lines of code around its calls.
CODE = "  sum += q[i * 4] * k[(i << 2) + lane]; // One step of the product.\n" * 400


def write_tree(root: Path, families: int) -> Path:
    """Writes a manifest in which every source file is listed and discovered."""
    parts = [HEADER]
    for index in range(families):
        name = f"att{index}"
        folder = f"kernels/bench/{name}"
        source = f"{folder}/main.cu"
        (root / folder).mkdir(parents=True)
        (root / source).write_text(CODE + "".join(f"ATT(k{hd}, {hd})\n" for hd in HEAD_DIMS))
        parts.append(FAMILY.format(name=name, source=source))
        parts += [
            POINT.format(hd=hd, kv="bf16", how="instantiation", path=source) for hd in HEAD_DIMS
        ]
        for copy in range(1, FILES_PER_FAMILY):
            path = f"{folder}/copy{copy}_{name}.cu"
            (root / path).write_text("// A copy.\n")
            parts.append(POINT.format(hd=32 * copy, kv="fp8", how="copy", path=path))
    manifest = root / "KERNEL_FAMILIES.toml"
    manifest.write_text("".join(parts))
    return manifest


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--manifest", type=Path, help="also time this file, without a root")
    parser.add_argument("--families", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    tool = str(options.bin / "fam-opt")

    startup = measure("empty input", [tool, os.devnull], options.repeats)
    if options.manifest:
        command = [tool, str(options.manifest), "--family-check"]
        measure(options.manifest.name, command, options.repeats)
    for families in options.families:
        with tempfile.TemporaryDirectory() as root:
            manifest = write_tree(Path(root), families)
            label = f"{families} families, {families * FILES_PER_FAMILY} files"
            command = [tool, str(manifest), f"--family-check=root={root}"]
            seconds = measure(label, command, options.repeats)
        each = (seconds - startup) / families
        show(f"{label}: a family, after start-up", f"{each * 1e3:.2f} ms")


if __name__ == "__main__":
    main()
