"""What a case is, what it is given, and what it finds."""

import fcntl
import re
import shlex
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchlib import bundles, cuda, data
from benchlib.apart import Announce
from benchlib.results import Outcome
from benchlib.rows import Row, Sizes
from benchlib.tools import run_tool

HOPPER, AMPERE = "sm_90a", "sm_80"
# Seconds. Cases that import PyTorch may also have to wait for torch.compile.
SHORT, LONG = 40.0, 150.0


class Skip(Exception):
    """The case cannot run on this machine, for the reason given."""


@dataclass
class Finding(Outcome):
    """A case's. Its number is that of a row of the suite, or 0."""

    note: str = ""
    skipped: str = ""
    seconds: float = 0.0


@dataclass(frozen=True)
class Setting:
    kit: Path
    work: Path
    out: Path
    chip: str
    device: cuda.Device
    manifest: Path | None
    ptxas: str
    """As for `fam-compile`; empty for its default."""
    carried_ptxas: str
    """The version of the one that assembled the carried bundle, if there is such a bundle."""

    @property
    def tools(self) -> Path:
        return self.work / "bin"

    def run(self, tool: str, *arguments: str | Path) -> str:
        """The log gets the command, so that it can be run again by hand."""
        print(shlex.join([tool, *map(str, arguments)]), flush=True)
        return run_tool(self.tools / tool, *arguments).stdout

    def describe_ptxas(self) -> str:
        if self.ptxas == "none" or not (path := self.ptxas or shutil.which("ptxas")):
            return "no ptxas"
        version = re.search(r", V(\S+)", run_tool(path, "--version").stdout)
        return f"ptxas {version[1] if version else path}"

    def compiler_flags(self, chip: str = "") -> list[str]:
        """A cubin for another chip would not load, so the driver assembles that chip's PTX."""
        ptxas = self.ptxas if chip in ("", self.chip) else "none"
        flags = {"chip": chip or self.chip, "manifest": self.manifest, "ptxas": ptxas}
        return [f"--{name}={value}" for name, value in flags.items() if value]

    def build(self, workload: str, sizes: Sizes, flags: Sequence[str] = ()) -> Path:
        """A bundle is compiled once, by the first case that needs it."""
        name = "-".join([workload, *map(str, sizes.values()), *(f.split("=")[-1] for f in flags)])
        bundle = self.work / "bundles" / name
        bundle.parent.mkdir(exist_ok=True)
        with bundle.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not bundle.exists():
                bundles.build(self.tools, workload, sizes, bundle, [*self.compiler_flags(), *flags])
        return bundle

    def build_small(self, row: Row) -> Path:
        """The row at its small sizes, and at the point that its real ones get."""
        flags = bundles.force_point(self.build(row.workload, row.sizes))
        return self.build(row.workload, row.small_sizes, flags)

    def build_row(self, row: Row) -> tuple[Path, Sizes]:
        """At the sizes that this device has time for."""
        if self.device.simulated:
            return self.build_small(row), row.small_sizes
        return self.build(row.workload, row.sizes), row.sizes

    def check(self, bundle: Path, *flags: str) -> str:
        """Compares a bundle's results on the GPU with its reference, and with each other."""
        repeat = f"--repeat={1 if self.device.simulated else 10}"
        limit = f"--integer-limit={data.INTEGER_LIMIT}"
        return self.run("fam-run", bundle, "--device=cuda", "--check", repeat, limit, *flags)


Work = Callable[[Setting, Finding, Announce], None]
"""Runs in a worker, so it must be a function of a module, or a `partial` of one."""


@dataclass(frozen=True)
class Case:
    name: str
    """Its step, and then its place there, as in `points/linear/linear_64x64/sm_80`."""
    work: Work
    limit: float = SHORT
    quick: bool = True
    """Whether --quick takes it."""
    alone: bool = False
    """Whether it takes times, and so needs the machine to itself."""
    row: Row | None = None
    """What the table of speeds shows its times as."""
    number: int = 0
    memory: int = 4 * 2**30
    """Bytes of the GPU's to set aside for it."""

    @property
    def step(self) -> str:
        return self.name.split("/")[0]

    def is_under(self, name: str) -> bool:
        return f"{self.name}/".startswith(f"{name.rstrip('/')}/")
