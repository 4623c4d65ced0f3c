"""The log beside plain SQLite and plain rdkafka, and what deduplication costs. Each run is a process of its own."""

import json
import os
import socket
import statistics
import subprocess
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from basic_shapes import SHAPES
from report import table
from setting import Setting
from workers import Reply, alternate, speedup

MESSAGES = 500_000
LIVE_IDS = 5_000_000
HEADING = ["Job", "rangeio, messages/s", "Peer, messages/s", "Ratio"]


@dataclass
class LogJob:
    setting: Setting
    case: str
    address: str
    topic: str = "bench"
    untimed: int = 0
    messages: int = MESSAGES
    file: str = ""
    prepare: Callable[[], object] = lambda: None
    peaks: list[int] = field(default_factory=list)

    def execute(self, case: str) -> str:
        program = self.setting.programs / "rangeio-log-bench"
        arguments = [case, self.address, self.topic, uuid.uuid4().hex, str(self.untimed), str(self.messages)]
        return subprocess.check_output([str(program), *arguments, self.file], text=True)

    def run(self) -> Reply:
        self.prepare()
        # Otherwise one run would pay for writing out the last one's pages.
        os.sync()
        reply = Reply(**json.loads(self.execute(self.case)))
        self.peaks.append(reply.peak_bytes or 0)
        return reply


def rate(seconds: list[float], messages: int = MESSAGES) -> str:
    return f"{round(messages / statistics.median(seconds), -3):,.0f}"


def compare(label: str, ours: LogJob, peer: LogJob, rounds: int) -> list[str]:
    our_seconds, peer_seconds = alternate([ours, peer], rounds)
    return [label, rate(our_seconds), rate(peer_seconds), f"{speedup(our_seconds, peer_seconds):.2f}x"]


def embedded(setting: Setting) -> str:
    with tempfile.TemporaryDirectory(dir=setting.data) as folder:
        log, plain = f"{folder}/log.db", f"{folder}/plain.db"
        ours, peer = LogJob(setting, "write", log), LogJob(setting, "sqlite-write", plain)

        def renew_log() -> None:
            Path(log).unlink(missing_ok=True)
            ours.execute("create")

        ours.prepare, peer.prepare = renew_log, lambda: Path(plain).unlink(missing_ok=True)
        writing = compare("write", ours, peer, setting.rounds)
        reading = compare("read", LogJob(setting, "read", log), LogJob(setting, "sqlite-read", plain), setting.rounds)
    return table(HEADING, [writing, reading])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@contextmanager
def broker(setting: Setting) -> Iterator[str]:
    """Yields its address. It may not be ready yet."""
    script, port = Path(__file__).parent.parent / "tests/kafka/broker", free_port()
    # Small segments that are deleted soon keep the disk from filling.
    properties = ["log.segment.bytes=134217728", "log.retention.check.interval.ms=500", "log.segment.delete.delay.ms=0"]
    command = [str(script), str(setting.programs.resolve() / "kafka"), str(port), str(free_port()), *properties]
    environment = os.environ | {"BROKER_JAVA_FLAGS": "-XX:+UseSerialGC", "TMPDIR": str(setting.data.resolve())}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        assert process.stdout
        process.stdout.readline()
        yield f"kafka://127.0.0.1:{port}"


def kafka(setting: Setting) -> str:
    with broker(setting) as address:
        ours, peer = LogJob(setting, "write", address), LogJob(setting, "rdkafka-write", address)
        ours.execute("create")
        ours.prepare = peer.prepare = lambda: ours.execute("empty")
        writing = compare("write", ours, peer, setting.rounds)
        readers = LogJob(setting, "read", address), LogJob(setting, "rdkafka-read", address)
        return table(HEADING, [writing, compare("read", *readers, setting.rounds)])


def decoding(setting: Setting) -> str:
    rows = []
    with broker(setting) as address:
        for cell in setting.cells(list(SHAPES), ["null"]):
            ours = LogJob(setting, "decode", address, topic=cell.name, file=str(cell.path))
            ours.execute("create")
            ours.messages = int(ours.execute("import"))
            own, bare = alternate([ours, replace(ours, case="rdkafka-read")], setting.rounds)
            rates = [rate(seconds, ours.messages) for seconds in (own, bare)]
            rows.append([cell.name.removesuffix(".null"), *rates, f"{speedup(own, bare):.0%}"])
    return table(["Shape", "To Arrow, messages/s", "Bare fetch, messages/s", "Share kept"], rows)


def deduplication(setting: Setting) -> str:
    with tempfile.TemporaryDirectory(dir=setting.data) as folder:
        log = f"{folder}/log.db"
        writer = LogJob(setting, "write", log, messages=LIVE_IDS + MESSAGES)
        writer.execute("create")
        writer.run()
        jobs = [LogJob(setting, case, log, untimed=LIVE_IDS) for case in ("read", "deduplicate")]
        plain, deduplicating = alternate(jobs, setting.rounds)
    peaks = [f"{max(job.peaks) / 2**20:.0f}" for job in jobs]
    rows = [
        ["plain", rate(plain), "", peaks[0]],
        ["deduplicating", rate(deduplicating), f"{speedup(deduplicating, plain):.0%}", peaks[1]],
    ]
    return table(["Read", "Messages/s", "Speed kept", "Peak memory of the process, MiB"], rows)
