"""Rust structs through serde, against serde_avro_fast."""

import statistics

from report import table
from setting import Cell, Setting
from workers import Worker, alternate, fastest, require_same_rows, speedup

SHAPES = ["trips", "events", "text", "changes", "activity", "vectors"]
PEER_OWNING = ["peer-mapped", "peer-buffered"]


def races(cell: Cell) -> list[tuple[str, str, list[str]]]:
    """For each kind of string: our reader, and the peer's ways. The peer can borrow only from an uncompressed file."""
    owning = ("`String`", "rangeio", PEER_OWNING)
    borrowing = ("`&str`", "rangeio-borrowing", ["peer-borrowing"])
    return [owning, borrowing] if cell.name.endswith(".null") else [owning]


def serde(setting: Setting) -> str:
    rows, ratios = [], {}
    with Worker(setting.programs / "release" / "rangeio-serde-bench") as worker:
        for cell in setting.cells(SHAPES):
            for strings, reader, ways in races(cell):
                ours, peer = cell.job(worker, reader), fastest([cell.job(worker, way) for way in ways])
                require_same_rows(ours, peer)
                own, theirs = alternate([ours, peer], setting.rounds, warm_up=0)
                ratio = ratios[f"`{cell.name}` with {strings}"] = speedup(own, theirs)
                way = peer.reader.removeprefix("peer-")
                rows.append([cell.name, strings, cell.rate(own), way, cell.rate(theirs), f"{ratio:.2f}x"])
    if not ratios:
        return ""
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    summary = f"The geometric mean is {mean:.2f}x. The lowest ratio is {ratios[worst]:.2f}x, for {worst}."
    return table(["Cell", "Strings", "rangeio MB/s", "Peer's way", "Peer MB/s", "Ratio"], rows) + f"\n\n{summary}"
