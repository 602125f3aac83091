"""Makes the system calls with the given numbers fail with EPERM, then runs a command.

Usage: refusing.py NUMBER,NUMBER... COMMAND...
"""

import ctypes
import errno
import os
import struct
import sys

LOAD, JUMP_IF_EQUAL, ANSWER, REFUSE, ALLOW = (
    0x20,
    0x15,
    0x06,
    0x50000 | errno.EPERM,
    0x7FFF0000,
)
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, FILTER = 22, 38, 2

steps = [(LOAD, 0, 0, 0)]
for number in sys.argv[1].split(","):
    steps += [(JUMP_IF_EQUAL, 0, 1, int(number)), (ANSWER, 0, 0, REFUSE)]
steps.append((ANSWER, 0, 0, ALLOW))
code = ctypes.create_string_buffer(
    b"".join(struct.pack("HBBI", *step) for step in steps)
)
libc = ctypes.CDLL(None)
assert libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
assert (
    libc.prctl(
        PR_SET_SECCOMP, FILTER, struct.pack("HP", len(steps), ctypes.addressof(code))
    )
    == 0
)
os.execvp(sys.argv[2], sys.argv[2:])
