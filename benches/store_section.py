"""One reader of an S3 bucket on loopback, with and without a delay on each request."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bare_client import BareClient
from native_sections import milliseconds
from report import table
from setting import Setting
from workers import Job, alternate, require_same_rows, speedup

INPUTS = {
    "one file of 640 MB, null codec": "trips-x10.null.avro",
    "one file of 64 MB, null codec": "trips.null.avro",
    "one file of 64 MB, deflate": "trips.deflate.avro",
    "2,000 files of 64 KB, null codec": "trips-small",
}
TIMES = ["Input", "Local, ms", "S3, ms", "Time against local", "S3 with 30 ms a request, ms", "Speed kept"]
COSTS = ["Input, from S3", "rangeio's CPU, ms", "The server's CPU, ms", "A bare download, ms"]


@contextmanager
def s3_server(folder: Path) -> Iterator[tuple[int, int]]:
    """Yields its process id and its port."""
    command = [sys.executable, str(Path(__file__).with_name("s3_server.py")), str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.pid, int(server.stdout.readline())
        finally:
            server.terminate()


def environment(port: int) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "bench",
        "AWS_SECRET_ACCESS_KEY": "bench",
    }


def cpu_seconds(process: int) -> float:
    """What all threads of a process have used so far, in the kernel too."""
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_milliseconds(job: Job, processes: list[int], rounds: int) -> list[str]:
    """Each process's mean for one run of the job."""
    if sys.platform != "linux":
        return ["not known"] * len(processes)
    before = [cpu_seconds(process) for process in processes]
    alternate([job], rounds, warm_up=0)
    return [f"{(cpu_seconds(each) - used) / rounds * 1e3:.0f}" for each, used in zip(processes, before, strict=True)]


def s3(setting: Setting) -> str:
    times, costs = [], []
    with s3_server(setting.data) as (server, port), setting.native(environment(port)) as worker:
        for label, name in INPUTS.items():
            paths: list[Path | str] = [setting.data / name, f"s3://delay-0/{name}", f"s3://delay-30/{name}"]
            jobs = [Job(worker, "rangeio", path) for path in paths]
            require_same_rows(jobs[0], jobs[2])
            local, prompt, delayed, bare = alternate([*jobs, BareClient(port, setting.data, name)], setting.rounds)
            against_local, kept = f"{speedup(local, prompt):.2f}x", f"{speedup(delayed, prompt):.0%}"
            times.append([label, *map(milliseconds, (local, prompt)), against_local, milliseconds(delayed), kept])
            used = cpu_milliseconds(jobs[1], [worker.process.pid, server], setting.rounds)
            costs.append([label, *used, milliseconds(bare)])
    return "\n\n".join([table(TIMES, times), table(COSTS, costs)])
