"""Manifests, selection, partitionings and tuning, as the tools report them."""

import json
import os
import re
import subprocess
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from family._errors import CompileError, Diagnostic, issue_warnings
from family._native import PREFIX
from family._program import Source, StrPath, read_source, source_path

_DIAGNOSTIC = re.compile(
    r"^(?:(.+?):(\d+):(?:(\d+):)? )?(error|warning|note|remark): (.*)$", re.MULTILINE
)


def _run(tool: str, *arguments: StrPath, text: bytes = b"") -> tuple[str, list[Diagnostic]]:
    done = subprocess.run([PREFIX / "bin" / tool, *arguments], input=text, capture_output=True)
    said = done.stderr.decode(errors="replace")
    diagnostics = [
        Diagnostic(severity, message, file if column else "", int(line or 0), int(column or 0))
        for file, line, column, severity, message in _DIAGNOSTIC.findall(said)
    ]
    if done.returncode != 0:
        raise CompileError(said.rstrip() or f"{tool} ended with {done.returncode}", diagnostics)
    issue_warnings(diagnostics, stacklevel=4)
    return done.stdout.decode(), diagnostics


def _opt(source: Source, *flags: str) -> tuple[str, list[Diagnostic]]:
    path = source_path(source)
    flags += ("--mlir-print-op-on-diagnostic=false", "--")
    return _run("fam-opt", *flags, path or "-", text=b"" if path else read_source(source))


def _pass(name: str, **options: StrPath | None) -> str:
    """The flag that runs a pass, with each option quoted for MLIR, which has no escapes."""
    words = []
    for key, value in options.items():
        if value is None:
            continue
        text = os.fspath(value)
        quote = '"' if "'" in text else "'"
        if quote in text:
            raise ValueError(f"{key} cannot hold both kinds of quote: {text}")
        words.append(f"{key}={quote}{text}{quote}")
    return f"--{name}={' '.join(words)}"


def load_manifest(path: StrPath) -> dict[str, Any]:
    """Verifies a `.toml` manifest, and returns its tables."""
    return tomllib.loads(_opt(Path(path), "--emit-toml")[0])


def check_manifest(path: StrPath, *, root: StrPath | None = None) -> list[Diagnostic]:
    """Checks a manifest against the sources under `root`, by default its own folder.

    Returns the remarks and warnings.
    """
    return _opt(Path(path), _pass("family-check", root=root or Path(path).parent))[1]


def select(
    source: Source,
    *,
    manifest: StrPath | None = None,
    root: StrPath | None = None,
    chip: str | None = None,
    rows: Iterable[int] = (),
    settings: Mapping[str, str] | None = None,
) -> list[dict[str, Any]]:
    """For each graph of linalg or nodes, the family and point that each site gets."""
    report = _pass("family-report", format="json", manifest=manifest, root=root, chip=chip)
    lists = {
        "rows": [f"{count:d}" for count in rows],
        "settings": [f"{name}={value}" for name, value in (settings or {}).items()],
    }
    for key, items in lists.items():
        for item in items:
            if re.search(r"""[\s,'"{}]""", item):
                raise ValueError(f"{item!r} cannot be one of the {key}")
        report += f" {key}={','.join(items)}" if items else ""
    return list(json.loads(_opt(source, "--convert-linalg-to-family", report)[0])["graphs"])


def describe(source: Source) -> list[dict[str, Any]]:
    """The level table and the queries of each partitioning in some MLIR, or of one by itself."""
    if isinstance(source, str) and source.lstrip().startswith("#family.partitioning<"):
        source = f"module attributes {{described.partitioning = {source}}} {{}}"
    return list(json.loads(_opt(source, _pass("family-describe", format="json"))[0]))


def tune(
    model: StrPath,
    folder: StrPath,
    *,
    device: str = "cuda",
    into: StrPath | None = None,
    manifest: StrPath | None = None,
    chip: str | None = None,
    sizes: Mapping[str, int] | None = None,
) -> dict[str, Any]:
    """Tunes the nodes of an MLIR file in the run folder `folder`, and returns the report.

    The times go into the manifest or overlay `into`. The device "sim" checks, but does not time.
    """
    extents = ",".join(f"{name}={size:d}" for name, size in (sizes or {}).items())
    options = {"device": device, "into": into, "manifest": manifest, "chip": chip, "sizes": extents}
    flags = [f"--{key}={os.fspath(value)}" for key, value in options.items() if value]
    run = Path(folder).absolute()
    _run("fam-tune", Path(model).absolute(), "-o", run, *flags)
    return dict(json.loads(_run("fam-tune", "report", run, "--format=json")[0]))
