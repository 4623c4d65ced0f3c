"""What a benchmark run works with: the files, the programs, and which cells to measure."""

import re
import statistics
from dataclasses import dataclass
from pathlib import Path

from workers import Job, Worker

SHAPES = ["trips", "events", "text", "wide", "proj"]
CODECS = ["null", "snappy", "deflate", "zstandard"]
PROJECTION = "c000,c097,c194"


@dataclass(frozen=True)
class Cell:
    name: str
    path: Path
    columns: str | None
    uncompressed_bytes: int

    def job(self, worker: Worker, reader: str) -> Job:
        return Job(worker, reader, self.path, self.columns)

    def rate(self, seconds: list[float]) -> str:
        """MB of uncompressed Avro per second."""
        return f"{self.uncompressed_bytes / statistics.median(seconds) / 1e6:.0f}"


@dataclass(frozen=True)
class Setting:
    data: Path
    programs: Path
    prefix: Path
    docs: Path | None
    rounds: int
    only: str

    @property
    def close_rounds(self) -> int:
        """For ratios where a few percent matter."""
        return 3 * self.rounds

    def cell(self, shape: str, codec: str) -> Cell:
        stem, columns = ("wide", PROJECTION) if shape == "proj" else (shape, None)
        size = (self.data / f"{stem}.null.avro").stat().st_size
        return Cell(f"{shape}.{codec}", self.data / f"{stem}.{codec}.avro", columns, size)

    def cells(self, shapes: list[str] = SHAPES, codecs: list[str] = CODECS) -> list[Cell]:
        cells = (self.cell(shape, codec) for shape in shapes for codec in codecs)
        return [cell for cell in cells if re.search(self.only, cell.name)]

    def worker(self, language: str) -> Worker:
        return Worker(self.programs / f"{language}-worker")

    @property
    def library(self) -> Path:
        return next(path for path in (self.prefix / "lib").glob("librangeio.*") if path.suffix in (".so", ".dylib"))

    def native(self, environment: dict[str, str] | None = None) -> Worker:
        return Worker(self.programs / "release" / "rangeio-bench", self.library, environment=environment)
