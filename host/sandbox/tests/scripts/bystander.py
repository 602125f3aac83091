"""A process outside the sandbox that anyone may trace. It prints the id of its SysV segment, then waits."""

import ctypes
import sys

LIBC = ctypes.CDLL(None)
PR_SET_PTRACER, IPC_RMID = 0x59616D61, 0

LIBC.prctl(PR_SET_PTRACER, ctypes.c_long(-1), 0, 0, 0)
segment = LIBC.shmget(0, 4096, 0o600)
LIBC.shmat(segment, None, 0)
LIBC.shmctl(segment, IPC_RMID, None)
print(segment, flush=True)
sys.stdin.read()
