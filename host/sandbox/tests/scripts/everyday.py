"""What ordinary test suites do, all of which must work in a sandbox."""

import asyncio
import multiprocessing
import os
import pty
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path


def serve_and_connect(family: int, address: str | tuple[str, int]) -> None:
    with socket.socket(family) as server, socket.socket(family) as client:
        server.bind(address)
        server.listen()
        client.connect(server.getsockname())
        client.sendall(b"hello")
        assert server.accept()[0].recv(5) == b"hello"


async def echo_and_wake() -> None:
    async def echo(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.write(await reader.readline())
        writer.close()

    server = await asyncio.start_server(echo, "127.0.0.1", 0)
    reader, writer = await asyncio.open_connection(
        "localhost", server.sockets[0].getsockname()[1]
    )
    writer.write(b"line\n")
    assert await reader.readline() == b"line\n"

    loop, woken, signalled = (
        asyncio.get_running_loop(),
        asyncio.Event(),
        asyncio.Event(),
    )
    threading.Thread(target=loop.call_soon_threadsafe, args=[woken.set]).start()
    await woken.wait()
    loop.add_signal_handler(signal.SIGUSR1, signalled.set)
    os.kill(os.getpid(), signal.SIGUSR1)
    await signalled.wait()


with multiprocessing.get_context("fork").Pool(2) as pool, multiprocessing.Lock():
    assert pool.map(abs, [-1, -2]) == [1, 2]

master, terminal = pty.openpty()
os.write(terminal, b"x")
assert os.read(master, 1) == b"x" and os.isatty(terminal)

serve_and_connect(socket.AF_INET, ("127.0.0.1", 0))
serve_and_connect(socket.AF_INET, ("0.0.0.0", 0))
serve_and_connect(socket.AF_UNIX, f"{tempfile.mkdtemp()}/own")
serve_and_connect(socket.AF_UNIX, "in-project")
serve_and_connect(socket.AF_UNIX, f"\0{os.getcwd()}")
if "ipv6" in sys.argv:
    serve_and_connect(socket.AF_INET6, ("::1", 0))

near, far = socket.socketpair()
near.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 65536)
near.send(b"x")
assert far.recv(1) == b"x"
asyncio.run(echo_and_wake())

for folder in (Path.home(), Path(tempfile.gettempdir()), Path.cwd()):
    (folder / "a/b").mkdir(parents=True)
    (folder / "a/file").write_text("text")
    (folder / "a/file").rename(folder / "a/b/file")
    (folder / "a").rename(folder / "c")

Path("/dev/null").write_text("text")
assert len(os.read(os.open("/dev/urandom", os.O_RDONLY), 8)) == 8
assert (
    subprocess.check_output(["sh", "-c", "sh -c 'cat /proc/self/comm >/dev/stdout'"])
    == b"cat\n"
)
sleeper = subprocess.Popen(["sleep", "600"], start_new_session=True)
os.killpg(sleeper.pid, signal.SIGTERM)
assert sleeper.wait() == -signal.SIGTERM
print("all worked")
