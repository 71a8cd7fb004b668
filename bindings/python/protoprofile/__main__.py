"""The `protoprofile` command."""

import signal
import sys

from ._native import run_command


def main() -> int:
    # Python's own handler would only set a flag, which nothing looks at until the run has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["protoprofile", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
