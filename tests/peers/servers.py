"""Servers on loopback: Kafka, Apicurio's schema registry, and a front for it with what that lacks."""

import contextlib
import json
import os
import re
import socket
import ssl
import subprocess
import threading
import time
import urllib.error
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tools import PEERS, ROOT

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# Each is used once. Two suites that run together start far apart.
PORTS = iter(range(10_000 + os.getpid() % 199 * 100, 32_000))


def free_port():
    """Below the range that the system hands out by itself, since a server takes seconds to bind it."""
    for port in PORTS:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is free")


@contextlib.contextmanager
def broker():
    """Yields its address. Clients wait for it by themselves."""
    port = free_port()
    command = [ROOT / "tests/kafka/broker", PEERS.with_name("kafka"), str(port), str(free_port())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"start\n"
        yield f"127.0.0.1:{port}"


@contextlib.contextmanager
def apicurio():
    """Yields the URL of its Confluent API. It keeps its schemas in memory."""
    port, [jar] = free_port(), (PEERS / "registry").glob("*-runner.jar")
    flags = ["-XX:TieredStopAtLevel=1", "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]
    url, deadline = f"http://127.0.0.1:{port}/apis/ccompat/v7", time.monotonic() + 240
    with subprocess.Popen(["java", *flags, "-jar", jar], stdout=subprocess.DEVNULL) as process:
        try:
            while not is_up(url):
                assert process.poll() is None and time.monotonic() < deadline, "the registry did not start"
                time.sleep(0.2)
            yield url
        finally:
            process.kill()


def is_up(url):
    with contextlib.suppress(OSError), DIRECT.open(f"{url}/subjects"):
        return True
    return False


class Front(ThreadingHTTPServer):
    """Passes requests on, and adds GUIDs, a login, TLS and failures. A schema's GUID is its id, as 128 bits."""

    def __init__(self, behind, authorization=None, tls: ssl.SSLContext | None = None):
        super().__init__(("127.0.0.1", 0), Relay)
        self.behind, self.authorization, self.failures, self.seen = behind, authorization, [], []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Relay(BaseHTTPRequestHandler):
    def do_GET(self):
        front, given = self.server, self.headers["Authorization"]
        front.seen.append((self.path, self.headers))
        if front.failures:
            return self.answer(*front.failures.pop(0))
        if given != front.authorization:
            return self.answer(401, {"error_code": 40101, "message": f"{given} is wrong"})
        path = re.sub(r"/guids/([0-9a-f-]{36})", lambda found: f"/ids/{uuid.UUID(found[1]).int}", self.path)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)) or None
        headers = {"Content-Type": "application/json"}
        try:
            response = DIRECT.open(urllib.request.Request(front.behind + path, body, headers))
        except urllib.error.HTTPError as error:
            response = error
        with response:
            answer = json.loads(response.read() or "{}")
        if isinstance(answer, dict) and "id" in answer:
            answer["guid"] = str(uuid.UUID(int=answer["id"]))
        return self.answer(response.status, answer)

    do_POST = do_GET

    def answer(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
