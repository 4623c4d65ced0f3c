"""File to Arrow through the C API: against arrow-avro, and as threads, files and blocks change."""

import statistics
from dataclasses import replace

import producer_shapes
import random_shapes
from report import chart, table
from setting import CODECS, SHAPES, Cell, Setting
from workers import Job, Worker, alternate, fastest, require_same_rows, speedup

PEER_BATCH_ROWS = [256, 1024, 4096, 16384, 65536]
HEADING = ["Cell", "rangeio MB/s", "arrow-avro MB/s", "Ratio", "Codec library alone"]


def contestants(worker: Worker, cell: Cell) -> list[Job]:
    ours = cell.job(worker, "rangeio")
    peer = fastest([replace(ours, reader="arrow-avro", batch_rows=rows) for rows in PEER_BATCH_ROWS])
    require_same_rows(ours, peer)
    return [ours, peer]


def against_peer(setting: Setting, shapes: list[str]) -> tuple[dict[str, float], list[list[str]]]:
    """Each cell's ratio, and its row in a table of `HEADING`."""
    rows, ratios = [], {}
    with setting.native() as worker:
        for cell in setting.cells(shapes):
            floors = [] if cell.name.endswith(".null") else [cell.job(worker, "floor")]
            ours, peer, *floor = alternate(contestants(worker, cell) + floors, setting.rounds)
            ratios[cell.name] = speedup(ours, peer)
            share = f"{speedup(ours, floor[0]):.0%}" if floor else ""
            rows.append([cell.name, cell.rate(ours), cell.rate(peer), f"{ratios[cell.name]:.2f}x", share])
    return ratios, rows


def summary(ratios: dict[str, float]) -> str:
    """The geometric mean and the worst cell, of each codec and of all."""
    groups = {codec: [name for name in ratios if name.endswith(codec)] for codec in CODECS} | {"**all**": list(ratios)}
    rows = []
    for label, names in groups.items():
        if names:
            mean, worst = statistics.geometric_mean(ratios[name] for name in names), min(names, key=ratios.__getitem__)
            rows.append([label, f"{mean:.2f}x", f"{ratios[worst]:.2f}x", worst])
    return table(["Codec", "Geometric mean", "Worst ratio", "Worst cell"], rows)


def arrow(setting: Setting) -> str:
    ratios, rows = against_peer(setting, SHAPES)
    return f"{summary(ratios)}\n\n{table(HEADING, rows)}"


def producers(setting: Setting) -> str:
    ratios, rows = against_peer(setting, list(producer_shapes.SHAPES))
    if setting.docs:
        (setting.docs / "performance.svg").write_text(chart("File to Arrow on one thread, against arrow-avro", ratios))
    return f"{summary(ratios)}\n\n{table(HEADING, rows)}"


def random(setting: Setting) -> str:
    ratios, _ = against_peer(setting, list(random_shapes.SHAPES))
    return summary(ratios)


def blocks(setting: Setting) -> str:
    rows = []
    with setting.native() as worker:
        for cell in setting.cells(["trips-single", "trips-16mb"]):
            ours, peer = alternate(contestants(worker, cell), setting.rounds)
            rows.append([cell.name, cell.rate(ours), cell.rate(peer), f"{speedup(ours, peer):.2f}x"])
    return table(["File", "rangeio MB/s", "arrow-avro MB/s", "Ratio"], rows)


def threads(setting: Setting) -> str:
    rows = []
    inputs = {
        "one file of 640 MB, null codec": "trips-x10.null.avro",
        "one file of 64 MB, deflate": "trips.deflate.avro",
        "2,000 files of 64 KB, null codec": "trips-small",
        "40 blocks of 16 MB, null codec": "trips-16mb-x10.null.avro",
        "4 blocks of 16 MB, null codec": "trips-16mb.null.avro",
        "4 blocks of 16 MB, deflate": "trips-16mb.deflate.avro",
    }
    with setting.native() as worker:
        for label, name in inputs.items():
            jobs = [Job(worker, "rangeio", setting.data / name, threads=count) for count in (1, 2)]
            require_same_rows(*jobs)
            one, two = alternate(jobs, setting.close_rounds)
            rows.append([label, milliseconds(one), milliseconds(two), f"{speedup(two, one):.2f}x"])
    return table(["Input", "One thread, ms", "Two threads, ms", "Ratio"], rows)


def growth(setting: Setting) -> str:
    """Each size has a process of its own, so that the peak is its own."""
    with setting.native() as first, setting.native() as second:
        small = Job(first, "rangeio", setting.data / "trips.null.avro", threads=2)
        large = Job(second, "rangeio", setting.data / "trips-x10.null.avro", threads=2)
        seconds = alternate([small, large], setting.rounds)
        peaks = [job.run().peak_bytes for job in (small, large)]
    rows = [
        [label, milliseconds(own), f"{speedup(seconds[0], own):.1f}x", f"{peak / 2**20:.1f}" if peak else "not known"]
        for label, own, peak in zip(["64 MB", "640 MB"], seconds, peaks, strict=True)
    ]
    return table(["Input, on two threads", "ms", "Relative time", "Peak memory of the process, MiB"], rows)


def ranges(setting: Setting) -> str:
    rows = []
    with setting.native() as worker:
        for cell in setting.cells(["trips", "wide"], ["null", "deflate"]):
            job = cell.job(worker, "rangeio-ranges")
            [seconds] = alternate([job], setting.rounds)
            rows.append([cell.name, f"{statistics.median(seconds) / job.run().rows * 1e6:.0f}"])
    return table(["File", "Microseconds per range"], rows)


def milliseconds(seconds: list[float]) -> str:
    return f"{statistics.median(seconds) * 1e3:.1f}"
