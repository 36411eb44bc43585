"""Exceptions, and the diagnostics that they carry."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """One message of the compiler. A note belongs to the message before it."""

    severity: str
    message: str
    file: str = ""
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}: " if self.file else ""
        return f"{place}{self.severity}: {self.message}"


class Error(Exception):
    """A bundle, a device or a call was refused, or a kernel faulted."""


class CompileError(Error):
    """MLIR or a manifest was refused."""

    def __init__(self, message: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics)


class DiagnosticWarning(UserWarning):
    """A warning of the compiler."""


def issue_warnings(diagnostics: Iterable[Diagnostic], stacklevel: int) -> None:
    for diagnostic in diagnostics:
        if diagnostic.severity == "warning":
            warnings.warn(str(diagnostic), DiagnosticWarning, stacklevel=stacklevel + 1)
