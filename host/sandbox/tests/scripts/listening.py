"""Installs a seccomp filter that allows everything and has a listener, as some container managers do.

Usage: listening.py COMMAND...
"""

import ctypes
import os
import platform
import struct
import sys

SECCOMP = {"x86_64": 317, "aarch64": 277}[platform.machine()]
PR_SET_NO_NEW_PRIVS, SET_FILTER, NEW_LISTENER, ANSWER, ALLOW = 38, 1, 8, 0x06, 0x7FFF0000

code = ctypes.create_string_buffer(struct.pack("HBBI", ANSWER, 0, 0, ALLOW))
libc = ctypes.CDLL(None)
assert libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
listener = libc.syscall(SECCOMP, SET_FILTER, NEW_LISTENER, struct.pack("HP", 1, ctypes.addressof(code)))
os.set_inheritable(listener, True)
os.execvp(sys.argv[1], sys.argv[1:])
