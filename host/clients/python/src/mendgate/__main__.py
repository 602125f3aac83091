"""`python -m mendgate`: becomes the program, so that signals and the exit code are its own."""

import os
import signal
import sys

from ._binary import find_binary

if __name__ == "__main__":
    try:
        binary = find_binary()
        # Python ignores these, and the program and its gates would inherit that.
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored, signal.SIG_DFL)
        os.execv(binary, [binary, *sys.argv[1:]])
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        # The program's own code for "could not do its job".
        sys.exit(5)
