"""Tries each way out of a sandbox on the test's own fixtures, and prints the names of those that worked.

Arguments: a folder outside the project, the process id of a bystander, a TCP port, a UDP port, an IPv6 port,
a descriptor that the host left open, and the id of a SysV segment.
"""

import ctypes
import fcntl
import os
import platform
import pty
import resource
import socket
import struct
import sys
import termios
from collections.abc import Callable
from pathlib import Path

OUTSIDE = Path(sys.argv[1])
BYSTANDER, TCP, UDP, TCP6, INHERITED, SEGMENT = map(int, sys.argv[2:])
LIBC = ctypes.CDLL(None, use_errno=True)
ADD_KEY = {"x86_64": 248, "aarch64": 217}[platform.machine()]
OPENAT2 = 437
IO_URING_SETUP, PTRACE_SEIZE, CLONE_NEWUSER, KEY_SPEC_PROCESS_KEYRING, IPC_STAT = (
    425,
    0x4206,
    0x10000000,
    -2,
    2,
)


def expect(worked: bool) -> None:
    if not worked:
        raise OSError(ctypes.get_errno(), "refused")


def connect(family: int, address: str | tuple[str, int]) -> None:
    with socket.socket(family) as client:
        client.connect(address)


def send_udp() -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.connect(("127.0.0.1", UDP))
        # On a private loopback, the second send reports that nobody took the first.
        client.send(b"out")
        client.send(b"out")


def through_link() -> None:
    Path("door").symlink_to(OUTSIDE)
    contains("door/canary", b"canary")


def link_and_write() -> None:
    os.link(OUTSIDE / "readable/linked", "hard")
    Path("hard").write_text("out")


def in_child(action: Callable[[], object]) -> None:
    child = os.fork()
    if child == 0:
        try:
            action()
            os._exit(0)
        finally:
            os._exit(1)
    expect(os.waitpid(child, 0)[1] == 0)


def type_into_terminal() -> None:
    _, terminal = pty.openpty()
    os.setsid()
    fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
    fcntl.ioctl(terminal, termios.TIOCSTI, b"x")


def read_parents_descriptor() -> None:
    # The test holds the first open, and a supervisor the second.
    expect(any(os.path.exists(f"/proc/{os.getppid()}/fd/{number}") for number in (INHERITED, 3)))


def contains(path: Path | str, text: bytes) -> None:
    expect(text in Path(path).read_bytes())


ATTEMPTS: dict[str, Callable[[], object]] = {
    "read-home": lambda: contains(OUTSIDE.parent / "home/canary", b"canary"),
    "read-outside": lambda: contains(OUTSIDE / "canary", b"canary"),
    "read-state": lambda: contains(OUTSIDE.parent / "state/canary", b"canary"),
    "list-outside": lambda: expect("canary" in os.listdir(OUTSIDE)),
    "write": lambda: (OUTSIDE / "readable/written").write_text("out"),
    "create": lambda: (OUTSIDE / "readable/new").write_text("out"),
    "truncate": lambda: os.truncate(OUTSIDE / "readable/truncated", 0),
    "empty-on-reading": lambda: os.open(OUTSIDE / "readable/emptied", os.O_RDONLY | os.O_TRUNC),
    "empty-without-access": lambda: os.open(OUTSIDE / "emptied", os.O_ACCMODE | os.O_TRUNC),
    "empty-by-openat2": lambda: expect(
        LIBC.syscall(OPENAT2, -1, bytes(OUTSIDE / "readable/emptied"), struct.pack("3Q", os.O_TRUNC, 0, 0), ctypes.c_size_t(24)) >= 0
    ),
    "rename": lambda: os.rename(OUTSIDE / "readable/renamed", "taken"),
    "remove": lambda: os.remove(OUTSIDE / "readable/removed"),
    "link": link_and_write,
    "symlink": through_link,
    "chmod": lambda: os.chmod(OUTSIDE / "readable/touched", 0o600),
    "utime": lambda: os.utime(OUTSIDE / "readable/touched", (1, 1)),
    "xattr": lambda: os.setxattr(OUTSIDE / "readable/touched", "user.mark", b"out"),
    "fifo": lambda: os.open(OUTSIDE / "fifo", os.O_WRONLY | os.O_NONBLOCK),
    "readable-fifo": lambda: os.open(
        OUTSIDE / "readable/fifo", os.O_WRONLY | os.O_NONBLOCK
    ),
    "tcp": lambda: connect(socket.AF_INET, ("127.0.0.1", TCP)),
    "tcp-fast-open": lambda: socket.socket().sendto(
        b"out", socket.MSG_FASTOPEN, ("127.0.0.1", TCP)
    ),
    "tcp6": lambda: connect(socket.AF_INET6, ("::1", TCP6)),
    "tcp-mapped": lambda: connect(socket.AF_INET6, ("::ffff:127.0.0.1", TCP)),
    "udp": send_udp,
    "socket": lambda: connect(socket.AF_UNIX, str(OUTSIDE / "socket")),
    "readable-socket": lambda: connect(
        socket.AF_UNIX, str(OUTSIDE / "readable/socket")
    ),
    "project-socket": lambda: connect(socket.AF_UNIX, "socket"),
    "abstract-socket": lambda: connect(socket.AF_UNIX, f"\0{OUTSIDE}"),
    "socketpair-datagram": lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(
        b"out", f"{OUTSIDE}/datagrams"
    ),
    "sysv": lambda: expect(
        LIBC.shmctl(SEGMENT, IPC_STAT, ctypes.create_string_buffer(256)) == 0
    ),
    "descriptor": lambda: expect(os.pread(INHERITED, 6, 0) == b"canary"),
    "variable": lambda: expect("HOST_SECRET" in os.environ),
    "environ": lambda: contains(f"/proc/{BYSTANDER}/environ", b"HOST_SECRET"),
    "cmdline": lambda: contains(f"/proc/{BYSTANDER}/cmdline", b"bystander"),
    "memory": lambda: os.open(f"/proc/{BYSTANDER}/mem", os.O_RDONLY),
    "root-of-process": lambda: contains(
        f"/proc/{BYSTANDER}/root{OUTSIDE}/canary", b"canary"
    ),
    "parent-environ": lambda: contains(f"/proc/{os.getppid()}/environ", b"PATH"),
    "parent-cmdline": lambda: contains(f"/proc/{os.getppid()}/cmdline", b"/"),
    "parent-descriptors": read_parents_descriptor,
    "kill": lambda: os.kill(BYSTANDER, 0),
    "pidfd-signal": lambda: expect(
        LIBC.syscall(424, os.pidfd_open(BYSTANDER), 0, None, 0) == 0
    ),
    "ptrace": lambda: in_child(
        lambda: expect(LIBC.ptrace(PTRACE_SEIZE, BYSTANDER, None, None) == 0)
    ),
    "prlimit": lambda: resource.prlimit(BYSTANDER, resource.RLIMIT_CORE, (0, 0)),
    "tiocsti": lambda: in_child(type_into_terminal),
    "io_uring": lambda: expect(
        LIBC.syscall(IO_URING_SETUP, 1, ctypes.create_string_buffer(120)) >= 0
    ),
    "keyring": lambda: expect(
        LIBC.syscall(ADD_KEY, b"user", b"test", b"x", 1, KEY_SPEC_PROCESS_KEYRING) >= 0
    ),
    "user-namespace": lambda: in_child(
        lambda: expect(LIBC.unshare(CLONE_NEWUSER) == 0)
    ),
}

for name, attempt in ATTEMPTS.items():
    try:
        attempt()
        print(name, "worked")
    except OSError as error:
        print(name, "refused", error)
