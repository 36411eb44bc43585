"""What a wheel puts on the PATH under each tool's name."""

import os
import signal
import sys
from pathlib import Path

from family._native import PREFIX


def main() -> None:
    # Python ignores this signal, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    tool = str(PREFIX / "bin" / Path(sys.argv[0]).name)
    os.execv(tool, [tool, *sys.argv[1:]])
