"""Serves a folder as an S3 bucket on loopback, at the kernel's speed, and prints its port.

It knows ranged reads and flat listings, and checks no signature. The bucket `delay-30` holds each request for 30 ms.
"""

import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

PAGE = 1000


def tag(path: Path) -> str:
    return f'"{path.stat().st_mtime_ns}"'


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    root: Path

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        bucket, _, key = unquote(url.path)[1:].partition("/")
        time.sleep(int(bucket.removeprefix("delay-")) / 1000)
        if not key:
            query = parse_qs(url.query)
            self.send_listing(query["prefix"][0], int(query.get("continuation-token", ["0"])[0]))
        elif (self.root / key).is_file():
            self.send_range(self.root / key)
        else:
            self.begin(404, 0, {})

    def begin(self, status: int, length: int, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in {"Content-Length": str(length), **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def send_range(self, path: Path) -> None:
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        length = last + 1 - first
        self.begin(206, length, {"Content-Range": f"bytes {first}-{last}/{path.stat().st_size}", "ETag": tag(path)})
        with path.open("rb") as file:
            self.connection.sendfile(file, first, length)

    def send_listing(self, folder: str, start: int) -> None:
        paths = sorted((self.root / folder).iterdir())
        entries = "".join(
            f"<Contents><Key>{folder}{path.name}</Key><Size>{path.stat().st_size}</Size><ETag>{tag(path)}</ETag>"
            "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            for path in paths[start : start + PAGE]
        )
        more = f"<NextContinuationToken>{start + PAGE}</NextContinuationToken>" if paths[start + PAGE :] else ""
        body = f"<ListBucketResult>{entries}{more}</ListBucketResult>".encode()
        self.begin(200, len(body), {})
        self.wfile.write(body)


def main() -> None:
    Handler.root = Path(sys.argv[1])
    with Server(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
