"""One reader of an S3 bucket on loopback, with and without a delay on each request."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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


@contextmanager
def s3_server(folder: Path) -> Iterator[dict[str, str]]:
    """Yields the environment that leads a client to it."""
    command = [sys.executable, str(Path(__file__).with_name("s3_server.py")), str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield {
                "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{int(server.stdout.readline())}",
                "AWS_ACCESS_KEY_ID": "bench",
                "AWS_SECRET_ACCESS_KEY": "bench",
            }
        finally:
            server.terminate()


def s3(setting: Setting) -> str:
    rows = []
    with s3_server(setting.data) as environment, setting.native(environment) as worker:
        for label, name in INPUTS.items():
            paths: list[Path | str] = [setting.data / name, f"s3://delay-0/{name}", f"s3://delay-30/{name}"]
            jobs = [Job(worker, "rangeio", path) for path in paths]
            require_same_rows(jobs[0], jobs[2])
            local, prompt, delayed = alternate(jobs, setting.rounds)
            rows.append([label, *map(milliseconds, (local, prompt, delayed)), f"{speedup(delayed, prompt):.0%}"])
    return table(["Input", "Local, ms", "S3, ms", "S3 with 30 ms a request, ms", "Speed kept"], rows)
