"""The hoist command."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these signals and may set LC_CTYPE, which `hoist run` would pass on to the user's program.
    for ignored in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored, signal.SIG_DFL)
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    variables = {name: value for name, _, value in entries if name}
    os.execve(Path(__file__).parent / "bin/hoist", ["hoist", *sys.argv[1:]], variables)


if __name__ == "__main__":
    main()
