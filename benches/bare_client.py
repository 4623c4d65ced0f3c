"""The least that any client of the benchmark's S3 server must do: ask for the bytes, and receive them."""

import socket
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from workers import Reply

CONNECTIONS = 8
REQUEST_BYTES = 8 << 20


@dataclass(frozen=True)
class BareClient:
    """Fetches a file or folder into one reused buffer. It lists nothing, signs nothing and decodes nothing."""

    port: int
    root: Path
    name: str

    def requests(self) -> list[tuple[bytes, int]]:
        """Each with the length of the body that it asks for."""
        top, requests = self.root / self.name, []
        for path in sorted(top.iterdir()) if top.is_dir() else [top]:
            key, size = path.relative_to(self.root), path.stat().st_size
            for start in range(0, size, REQUEST_BYTES):
                end = min(start + REQUEST_BYTES, size)
                text = f"GET /delay-0/{key} HTTP/1.1\r\nRange: bytes={start}-{end - 1}\r\n\r\n"
                requests.append((text.encode(), end - start))
        return requests

    def run(self) -> Reply:
        requests, buffer = self.requests(), bytearray(1 << 20)
        idle = [socket.create_connection(("127.0.0.1", self.port)) for _ in range(CONNECTIONS)]
        busy: deque[tuple[socket.socket, int]] = deque()
        start = time.perf_counter()
        for request, length in requests:
            connection = idle.pop() if idle else receive(*busy.popleft(), buffer)
            connection.sendall(request)
            busy.append((connection, length))
        idle += [receive(connection, length, buffer) for connection, length in busy]
        seconds = time.perf_counter() - start
        for connection in idle:
            connection.close()
        return Reply(seconds, rows=0)


def receive(connection: socket.socket, length: int, buffer: bytearray) -> socket.socket:
    """Reads one response, and returns the connection for the next request."""
    count = connection.recv_into(buffer)
    if not buffer.startswith(b"HTTP/1.1 206"):
        raise SystemExit(f"the server refused the bare client: {buffer[:40]!r}")
    left = buffer.index(b"\r\n\r\n", 0, count) + 4 + length - count
    while left > 0 and (count := connection.recv_into(buffer)):
        left -= count
    if left:
        raise SystemExit("the server sent the bare client a body of the wrong length")
    return connection
