"""The Python package against the C API, polars' readers, fastavro and pyruhvro, each on one thread."""

import statistics
import subprocess
import sys
from pathlib import Path

from basic_shapes import SHAPES
from report import table
from setting import Setting
from workers import Job, Worker, alternate, fastest, require_same_rows, speedup

IMPORT = "import time; start = time.perf_counter(); import rangeio; print(time.perf_counter() - start)"
# These peers take seconds for each run.
SLOW_ROUNDS = 3

# A label, a file and the columns to read.
Input = tuple[str, Path, str | None]


def compare(label: str, ours: Job, peers: list[Job], rounds: int) -> tuple[list[str], float | None]:
    """With the fastest of the peers that can read the file."""
    able = [peer for peer in peers if peer.run().rows]
    if not able:
        return [label, ours.reader, f"{ours.run().seconds:.3f}", "none can read it", "", ""], None
    peer = fastest(able) if len(able) > 1 else able[0]
    require_same_rows(ours, peer)
    own, theirs = alternate([ours, peer], rounds, warm_up=0)
    seconds, ratio = [f"{statistics.median(each):.3f}" for each in (own, theirs)], speedup(own, theirs)
    return [label, ours.reader, seconds[0], peer.reader, seconds[1], f"{ratio:.2f}x"], ratio


def python(setting: Setting) -> str:
    rows, script = [], Path(__file__).with_name("python_worker.py")
    files: list[Input] = [(cell.name, cell.path, cell.columns) for cell in setting.cells(codecs=["snappy"])]
    messages: list[Input] = [
        (f"{shape} messages", setting.data / "messages" / f"{shape}.messages", None) for shape in SHAPES
    ]
    contests = [
        ("read", ["C API"], files, setting.close_rounds),
        ("scan_polars", ["jetliner", "polars-avro", "polars"], files, SLOW_ROUNDS),
        ("records", ["fastavro"], [one for one in files if not one[2]], SLOW_ROUNDS),
        ("Decoder", ["pyruhvro"], messages, setting.rounds),
    ]
    with Worker(
        sys.executable, script, setting.library, environment={"POLARS_MAX_THREADS": "1", "RUST_BACKTRACE": "0"}
    ) as worker:
        for reader, peers, inputs, rounds in contests:
            results = []
            for label, path, columns in inputs:
                ours, *others = (Job(worker, name, path, columns) for name in [reader, *peers])
                results.append(compare(label, ours, others, rounds))
            mean = statistics.geometric_mean(ratio for _, ratio in results if ratio)
            rows += [*(row for row, _ in results), ["**geometric mean**", reader, "", "", "", f"**{mean:.2f}x**"]]
    seconds = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(setting.rounds)]
    heading = ["Input", "Call", "CPU s", "Peer", "Peer's CPU s", "Ratio"]
    return table(heading, rows) + f"\n\n`import rangeio` takes {statistics.median(seconds) * 1000:.0f} ms."
