"""The results as they arrive: a file that only grows, with a JSON object on each line.

The first line says what the results are of. Each other has a `case` and an `event`: it `began`, was
`stopped` with the run, or `ended` with a `finding`.
"""

import fcntl
import json
import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

from benchlib.tools import Failure

from .case import Finding

VERSION = 1
# Others run beside a case that takes the whole run down, so once is no proof.
MOST_KILLS = 2


class Journal:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.lock = file, threading.Lock()
        self.findings: dict[str, Finding] = {}
        self.kills: Counter[str] = Counter()

    @staticmethod
    @contextmanager
    def open(path: Path, identity: dict[str, str]) -> Iterator["Journal"]:
        with path.open("a+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Failure(f"another run is writing {path}") from None
            journal = Journal(file)
            journal.read(path, {"version": VERSION, **identity})
            yield journal

    def read(self, path: Path, head: dict[str, object]) -> None:
        text = path.read_bytes()
        if not text:
            self.append(head)
            return
        *lines, torn = text.split(b"\n")
        number = 1
        try:
            if (stored := json.loads(lines[0] if lines else b"")) != head:
                raise Failure(f"{path} is of {stored}, and this run of {head}; name another --out")
            for line in lines[1:]:
                number += 1
                self.note(json.loads(line))
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise Failure(f"{path}:{number}: this is no record of the kit's ({error!r})") from None
        # A run that was killed may have written half a line.
        self.file.truncate(len(text) - len(torn))

    def note(self, record: dict[str, Any]) -> None:
        name = record["case"]
        self.kills[name] += {"began": 1, "stopped": -1, "ended": -self.kills[name]}[record["event"]]
        if record["event"] == "ended":
            self.findings[name] = Finding(**record["finding"])

    def append(self, record: dict[str, Any]) -> None:
        self.file.write(json.dumps(record).encode() + b"\n")
        self.file.flush()
        os.fsync(self.file.fileno())

    def add(self, name: str, event: str, finding: Finding | None = None) -> None:
        record = {"case": name, "event": event, **({"finding": asdict(finding)} if finding else {})}
        with self.lock:
            self.append(record)
            self.note(record)

    def should_run(self, name: str, retry: bool) -> bool:
        finding = self.findings.get(name)
        return not finding or (retry and bool(finding.failure))

    def is_deadly(self, name: str) -> bool:
        return self.kills[name] >= MOST_KILLS
