"""Serves a folder as an S3 bucket on loopback, and prints its port.

It knows ranged reads and flat listings, and checks no signature. The bucket `delay-30` holds each request for 30 ms.
It shares the cores with the client that is measured, so it does little: one thread, listings that are written once,
and bodies that the kernel sends from the page cache. The folder must not change while it runs.
"""

import heapq
import os
import re
import selectors
import socket
import sys
import time
from functools import cache
from pathlib import Path
from urllib.parse import parse_qs, unquote

PAGE = 1000
REQUEST = re.compile(r"GET /delay-(\d+)/?([^ ?]*)\??(\S*)")
RANGE = re.compile(r"\nrange: bytes=(\d+)-(\d+)", re.IGNORECASE)
# Lets a head leave in one packet with its body.
MORE: int = getattr(socket, "MSG_MORE", 0)


def head(status: str, length: int, headers: str = "") -> bytes:
    return f"HTTP/1.1 {status}\r\nContent-Length: {length}\r\n{headers}\r\n".encode()


@cache
def describe(path: str) -> tuple[int, str] | None:
    """A file's size and ETag."""
    return (os.path.getsize(path), f'"{os.stat(path).st_mtime_ns}"') if os.path.isfile(path) else None


@cache
def listing(root: str, query: str) -> bytes:
    fields = parse_qs(query)
    folder, start = fields["prefix"][0], int(fields.get("continuation-token", ["0"])[0])
    keys = [folder + name for name in sorted(os.listdir(Path(root, folder)))]
    entries = "".join(
        f"<Contents><Key>{key}</Key><Size>{file[0]}</Size><ETag>{file[1]}</ETag>"
        "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
        for key in keys[start : start + PAGE]
        if (file := describe(f"{root}/{key}"))
    )
    more = f"<NextContinuationToken>{start + PAGE}</NextContinuationToken>" if keys[start + PAGE :] else ""
    body = f"<ListBucketResult>{entries}{more}</ListBucketResult>".encode()
    return head("200 OK", len(body)) + body


class Connection:
    """A client's socket, and what is left to send of one response: `text`, and then a range of `file`."""

    def __init__(self, client: socket.socket) -> None:
        self.socket = client
        self.request = ""
        self.text = b""
        self.file: int | None = None
        self.offset = self.end = 0

    def prepare(self, root: str) -> float:
        """Turns the request into a response. Returns the seconds to hold it for."""
        target, wanted = REQUEST.match(self.request), RANGE.search(self.request)
        assert target, self.request
        self.request, path = "", f"{root}/{unquote(target[2])}"
        if not target[2]:
            self.text = listing(root, target[3])
        elif wanted and (file := describe(path)):
            self.file, self.offset, self.end = os.open(path, os.O_RDONLY), int(wanted[1]), int(wanted[2]) + 1
            headers = f"Content-Range: bytes {wanted[1]}-{wanted[2]}/{file[0]}\r\nETag: {file[1]}\r\n"
            self.text = head("206 Partial Content", self.end - self.offset, headers)
        else:
            self.text = head("404 Not Found", 0)
        return int(target[1]) / 1000

    def send(self) -> bool:
        """Sends what the socket takes without waiting. Returns whether that was all."""
        try:
            while self.text:
                self.text = self.text[self.socket.send(self.text, 0 if self.file is None else MORE) :]
            while self.file is not None and self.offset < self.end:
                self.offset += os.sendfile(self.socket.fileno(), self.file, self.offset, self.end - self.offset)
        except BlockingIOError:
            return False
        except ConnectionError:
            pass  # The next read finds the connection closed.
        if self.file is not None:
            os.close(self.file)
        self.text, self.file = b"", None
        return True


class Server:
    def __init__(self, root: str) -> None:
        self.root = root
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.selector = selectors.DefaultSelector()
        self.selector.register(self.listener, selectors.EVENT_READ)
        self.held: list[tuple[float, int, Connection]] = []

    def run(self) -> None:
        while True:
            for key, _ in self.selector.select(self.held[0][0] - time.monotonic() if self.held else None):
                if key.data is None:
                    self.accept()
                elif key.events == selectors.EVENT_READ:
                    self.read(key.data)
                elif key.data.send():
                    self.selector.modify(key.fd, selectors.EVENT_READ, key.data)
            while self.held and self.held[0][0] <= time.monotonic():
                connection = heapq.heappop(self.held)[2]
                self.selector.register(connection.socket, selectors.EVENT_WRITE, connection)

    def accept(self) -> None:
        client, _ = self.listener.accept()
        client.setblocking(False)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.selector.register(client, selectors.EVENT_READ, Connection(client))

    def read(self, connection: Connection) -> None:
        try:
            received = connection.socket.recv(4096).decode()
        except ConnectionError:
            received = ""
        connection.request += received
        if not received:
            self.selector.unregister(connection.socket)
            connection.socket.close()
        elif not connection.request.endswith("\r\n\r\n"):
            pass
        elif delay := connection.prepare(self.root):
            self.selector.unregister(connection.socket)
            heapq.heappush(self.held, (time.monotonic() + delay, id(connection), connection))
        elif not connection.send():
            self.selector.modify(connection.socket, selectors.EVENT_WRITE, connection)


def main() -> None:
    server = Server(sys.argv[1])
    print(server.listener.getsockname()[1], flush=True)
    server.run()


if __name__ == "__main__":
    main()
