"""The writer against arrow-avro's, and `rangeio convert` against DuckDB and as its input grows."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from native_sections import PEER_BATCH_ROWS
from report import table
from setting import Setting
from workers import Reply, alternate, fastest, require_same_rows, speedup

SHAPES = ["trips", "events", "text", "wide"]
OWN_BATCH_ROWS = 16384
PARTITIONS = 10_000
DUCKDB = """
import sys, time, duckdb, duckdb_extensions
source, output, codec = sys.argv[1:]
duckdb_extensions.import_extension("avro")
duckdb.execute("load avro; set threads = 1; set enable_progress_bar = false")
options = "compression zstd, compression_level 1" if codec == "zstd" else f"compression {codec}"
start = time.process_time()
duckdb.execute(f"copy (from read_avro($1)) to $2 (format parquet, {options})", [source, output])
print(time.process_time() - start)
"""


def writing(setting: Setting) -> str:
    rows, ratios = [], []
    with setting.native() as worker:
        for cell in setting.cells(SHAPES, ["null", "snappy"]):
            ours = replace(cell.job(worker, "rangeio-writer"), batch_rows=OWN_BATCH_ROWS)
            peer = fastest([replace(ours, reader="arrow-avro-writer", batch_rows=size) for size in PEER_BATCH_ROWS])
            require_same_rows(ours, peer)
            own, theirs = alternate([ours, peer], setting.rounds)
            ratios.append(speedup(own, theirs))
            rows.append([cell.name, cell.rate(own), cell.rate(theirs), f"{ratios[-1]:.2f}x"])
    summary = f"The geometric mean is {statistics.geometric_mean(ratios):.2f}x." if ratios else ""
    return table(["Cell", "rangeio MB/s", "arrow-avro MB/s", "Ratio"], rows) + f"\n\n{summary}"


@dataclass
class Conversion:
    """One run of the command for each round."""

    setting: Setting
    source: Path
    output: str
    flags: str
    cpu_seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    def run(self) -> Reply:
        scratch = self.setting.programs / "converted"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        command = [str(self.setting.prefix / "bin" / "rangeio"), "convert", str(self.source), *self.flags.split()]
        # A child's peak starts at its parent's size, so it is read from a small parent.
        timed = ["time", "--format", "%M", "--output", str(scratch / "peak"), *command]
        start = time.perf_counter()
        child = subprocess.Popen([*timed, "-o", f"{scratch}/{self.output}"], stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if child.returncode:
            raise SystemExit(f"this failed: {command}")
        self.cpu_seconds.append(usage.ru_utime + usage.ru_stime)
        self.peak_bytes = max(self.peak_bytes, int((scratch / "peak").read_text(encoding="utf-8")) << 10)
        return Reply(seconds, 0)


@dataclass(frozen=True)
class DuckDb:
    """Its seconds are those of the processor, without the start of Python and of the extension."""

    source: Path
    output: Path
    codec: str

    def run(self) -> Reply:
        command = [sys.executable, "-c", DUCKDB, str(self.source), str(self.output), self.codec]
        return Reply(float(subprocess.check_output(command)), 0)


def parquet(setting: Setting) -> str:
    rows = []
    for cell in setting.cells(SHAPES, ["snappy"]):
        for codec in ("snappy", "zstd"):
            one, two = (Conversion(setting, cell.path, "a.parquet", f"--codec {codec} --threads {n}") for n in (1, 2))
            peer = DuckDb(cell.path, setting.programs / "duckdb.parquet", codec)
            alone, together, theirs = alternate([one, two, peer], rounds=3, warm_up=0)
            seconds = [f"{statistics.median(each):.2f}" for each in (one.cpu_seconds, theirs)]
            share, gain = 1 / speedup(one.cpu_seconds, theirs), speedup(together, alone)
            rows.append([cell.name, codec, *seconds, f"{share:.0%}", f"{gain:.2f}x"])
    return table(["Input", "Parquet's codec", "rangeio CPU s", "DuckDB CPU s", "Share", "Second thread"], rows)


def lake(setting: Setting, name: str, sources: list[Path]) -> Path:
    """A partition for each of the files. They are copies, since a source reads links to one file only once."""
    folder = setting.data / name
    for index, source in enumerate(sources):
        copy = folder / f"shop={index}" / "a.avro"
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    return folder


def lakes(setting: Setting) -> str:
    small = sorted((setting.data / "trips-small").iterdir())
    many = [small[index % len(small)] for index in range(PARTITIONS)]
    large, text = setting.data / "trips-x10.null.avro", setting.data / "text.snappy.avro"
    jobs = {
        "`trips`, 64 MB, to Parquet": (setting.data / "trips.null.avro", "a.parquet", ""),
        "`trips`, 640 MB, to Parquet": (large, "a.parquet", ""),
        "`trips`, 6.4 GB, to Parquet": (large, "a.parquet", f"{large} " * 9),
        "`text`, 640 MB, to Parquet": (text, "a.parquet", f"{text} " * 9),
        "1,000 partitions of 64 KB, to Parquet": (lake(setting, "lake", many[:1000]), "out/", "--format parquet"),
        "10,000 partitions of 64 KB, to Parquet": (lake(setting, "lake-x10", many), "out/", "--format parquet"),
        "`trips`, 64 MB, to Avro with zstd": (setting.data / "trips.null.avro", "a.avro", "--codec zstd"),
        "`trips`, 640 MB, to Avro with zstd": (large, "a.avro", "--codec zstd"),
    }
    rows = []
    for label, (source, output, flags) in jobs.items():
        one, two = (Conversion(setting, source, output, f"{flags} --threads {count}") for count in (1, 2))
        alone, together = alternate([one, two], rounds=3, warm_up=0)
        seconds = [f"{statistics.median(each):.2f}" for each in (alone, together)]
        rows.append([label, *seconds, f"{speedup(together, alone):.2f}x", f"{two.peak_bytes / 2**20:.0f}"])
    return table(["Job", "One thread, s", "Two threads, s", "Ratio", "Peak memory on two, MiB"], rows)
