"""Java and Go against their own fastest readers, and JSON from the command line."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from report import table
from setting import Cell, Setting
from workers import Reply, Worker, alternate, fastest, require_same_rows, speedup

JVM_WARM_UP = 4
# A ratio moves by a few percent from one pair of processes to the next, which would decide a close cell by chance.
CLOSE = 0.05
CLOSE_PAIRS = 25


@dataclass(frozen=True)
class Race:
    own: list[float]
    peer: str
    theirs: list[float]

    def ratio(self) -> float:
        return speedup(self.own, self.theirs)


def records(setting: Setting, language: str, peers: list[str], warm_up: int, reader: str = "rangeio") -> str:
    def race(cell: Cell) -> Race:
        # A process for each cell and side, so that nothing runs on code that was compiled for something else.
        with setting.worker(language) as worker, setting.worker(language) as other:
            candidates = [cell.job(other, peer) for peer in peers]
            ours, peer = cell.job(worker, reader), fastest(candidates) if len(peers) > 1 else candidates[0]
            require_same_rows(ours, peer)
            own, theirs = alternate([ours, peer], setting.rounds, warm_up)
        return Race(own, peer.reader, theirs)

    rows = []
    for cell in setting.cells():
        races = [race(cell)]
        if abs(races[0].ratio() - 1) < CLOSE:
            races += [race(cell) for _ in range(CLOSE_PAIRS - 1)]
        middle = sorted(races, key=Race.ratio)[len(races) // 2]
        rows.append([cell.name, cell.rate(middle.own), middle.peer, cell.rate(middle.theirs), f"{middle.ratio():.2f}x"])
        if len(races) > 1:
            print(cell.name, "by pair:", *sorted(f"{each.ratio():.3f}" for each in races), file=sys.stderr)
    return table(["Cell", "rangeio MB/s", "Peer", "Peer MB/s", "Ratio"], rows)


def java(setting: Setting) -> str:
    return records(setting, "java", ["avro"], JVM_WARM_UP)


def beam(setting: Setting) -> str:
    close = replace(setting, rounds=setting.close_rounds)
    return records(close, "java", ["beam"], 3 * JVM_WARM_UP, reader="rangeio-beam")


def go(setting: Setting) -> str:
    return records(setting, "go", ["twmb", "hamba"], warm_up=1)


def batches(setting: Setting) -> str:
    rows = []
    with setting.native() as native, setting.worker("java") as jvm, setting.worker("go") as golang:
        for cell in setting.cells(codecs=["null", "deflate"]):
            jobs = [cell.job(native, "rangeio"), cell.job(jvm, "rangeio-arrow"), cell.job(golang, "rangeio-arrow")]
            if len({job.run().rows for job in jobs}) > 1:
                raise SystemExit(f"the languages read different numbers of rows from {cell.path}")
            from_c, *bound = alternate(jobs, setting.close_rounds, 3 * JVM_WARM_UP)
            rows.append([cell.name, cell.rate(from_c), *(f"{speedup(own, from_c):.2f}x" for own in bound)])
    return table(["Cell", "C MB/s", "Java against C", "Go against C"], rows)


@dataclass(frozen=True)
class Cat:
    program: Path
    cell: Cell
    threads: int

    def command(self) -> list[str | Path]:
        return [self.program, "cat", self.cell.path, "--format=avro-json", f"--threads={self.threads}"]

    def lines(self) -> int:
        # Not held in memory: a process started later would inherit this one's peak.
        with subprocess.Popen(self.command(), stdout=subprocess.PIPE) as process:
            assert process.stdout
            count = sum(1 for _ in process.stdout)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, self.command())
        return count

    def run(self) -> Reply:
        start = time.perf_counter()
        subprocess.run(self.command(), stdout=subprocess.DEVNULL, check=True)
        return Reply(time.perf_counter() - start, rows=0)


def json(setting: Setting) -> str:
    rows = []
    cores = os.cpu_count() or 1
    for cell in setting.cells(["trips", "events", "text", "wide"], ["null", "deflate"]):
        with setting.worker("java") as worker:
            rows.append(json_row(worker, cell, [Cat(setting.prefix / "bin/rangeio", cell, n) for n in (1, cores)]))
    return table(["Cell", "Java MB/s", "One thread", f"Default, {cores} threads"], rows)


def json_row(worker: Worker, cell: Cell, commands: list[Cat]) -> list[str]:
    peer = cell.job(worker, "tojson")
    if commands[0].lines() != peer.run().rows:
        raise SystemExit(f"rangeio and Java print different numbers of records for {cell.path}")
    theirs, *ours = alternate([peer, *commands], rounds=3)
    return [cell.name, cell.rate(theirs), *(f"{speedup(own, theirs):.1f}x" for own in ours)]
