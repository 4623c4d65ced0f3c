"""Times readers in alternation.

A worker is a process that stays alive, so a JVM stays warm. It answers each line
`{"reader", "path", "columns", "threads", "batch_rows", "check"}` on its standard input with a line
`{"seconds", "rows", "digest"}`. The digest, a hash of the values read, is made only if `check` is true.
"""

import json
import os
import statistics
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self


@dataclass(frozen=True)
class Reply:
    seconds: float
    rows: int
    digest: str | None = None
    peak_bytes: int | None = None


class Timed(Protocol):
    def run(self) -> Reply: ...


class Worker:
    def __init__(self, *command: str | Path, environment: dict[str, str] | None = None) -> None:
        variables = os.environ | (environment or {})
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def ask(self, request: dict[str, object]) -> Reply:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise SystemExit(f"the worker failed at {request}")
        return Reply(**json.loads(answer))


@dataclass(frozen=True)
class Job:
    worker: Worker
    reader: str
    path: Path | str
    columns: str | None = None
    threads: int = 1
    batch_rows: int | None = None

    def run(self, check: bool = False) -> Reply:
        settings = {"columns": self.columns, "threads": self.threads, "batch_rows": self.batch_rows}
        return self.worker.ask({"reader": self.reader, "path": str(self.path), "check": check, **settings})


def require_same_rows(first: Job, second: Job) -> None:
    one, other = first.run(check=True), second.run(check=True)
    if (one.rows, one.digest) != (other.rows, other.digest) or not one.digest:
        raise SystemExit(f"{first.reader} and {second.reader} differ on {first.path}: {one}, {other}")


def alternate(jobs: Sequence[Timed], rounds: int, warm_up: int = 1) -> list[list[float]]:
    """Each job's seconds in each round."""
    timed = [[job.run().seconds for job in jobs] for _ in range(warm_up + rounds)][warm_up:]
    return [list(seconds) for seconds in zip(*timed, strict=True)]


def fastest(candidates: list[Job]) -> Job:
    best = [min(seconds) for seconds in alternate(candidates, rounds=2, warm_up=0)]
    return candidates[best.index(min(best))]


def speedup(ours: list[float], theirs: list[float]) -> float:
    """The median of the rounds' ratios, so that a slow spell of the machine cancels out."""
    return statistics.median(their / our for our, their in zip(ours, theirs, strict=True))
