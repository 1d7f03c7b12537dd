"""`spanscope serve` as a process of its own, on loopback. The tests use it too."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

_SERVE = "-Pc", "from spanscope_app.cli import main; main()", "serve"
_SECONDS_TO_START = 180


class Server(NamedTuple):
    address: str
    pid: int

    def megabytes(self) -> float:
        """Its resident memory (on Linux)."""
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


@contextmanager
def serving(
    folder: Path, *arguments: object, program: Sequence[str] = _SERVE, **environment: str
) -> Iterator[Server]:
    """It runs in `folder`, where its log and its temporary files go."""
    port, log = free_port(), folder / "server.log"
    (folder / "temporary").mkdir(exist_ok=True)
    environment |= {
        "GRADIO_SERVER_NAME": "127.0.0.1",
        "GRADIO_SERVER_PORT": str(port),
        "GRADIO_TEMP_DIR": str(folder / "temporary"),
        "TMPDIR": str(folder / "temporary"),
    }
    command = [sys.executable, *program, *map(str, arguments)]
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=output, stderr=output
        )
    try:
        address = f"http://127.0.0.1:{port}/"
        deadline = time.monotonic() + _SECONDS_TO_START
        while not _answers(address):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server did not start: {log.read_text()}")
            time.sleep(0.3)
        yield Server(address, process.pid)
    finally:
        process.kill()
        process.wait()


def _answers(address: str) -> bool:
    try:
        urlopen(address, timeout=30).close()
    except OSError:
        return False
    return True
