"""Measures rangeio beside its peers, and writes the figures into the performance page. Run by `make bench`."""

import argparse
from collections.abc import Callable
from pathlib import Path

import language_sections
import log_sections
import message_section
import native_sections
import python_section
import refusal_section
import serde_section
import store_section
import writing_sections
from report import replace_section
from setting import Setting

SECTIONS: dict[str, Callable[[Setting], str]] = {
    "arrow": native_sections.arrow,
    "producers": native_sections.producers,
    "random": native_sections.random,
    "blocks": native_sections.blocks,
    "threads": native_sections.threads,
    "growth": native_sections.growth,
    "ranges": native_sections.ranges,
    "s3": store_section.s3,
    "writing": writing_sections.writing,
    "parquet": writing_sections.parquet,
    "lakes": writing_sections.lakes,
    "messages": message_section.messages,
    "python": python_section.python,
    "serde": serde_section.serde,
    "batches": language_sections.batches,
    "java": language_sections.java,
    "beam": language_sections.beam,
    "go": language_sections.go,
    "json": language_sections.json,
    "embedded": log_sections.embedded,
    "kafka": log_sections.kafka,
    "decoding": log_sections.decoding,
    "deduplication": log_sections.deduplication,
    "refusals": refusal_section.refusals,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="what make_data.py wrote")
    parser.add_argument("--programs", type=Path, required=True, help="where the workers were built")
    parser.add_argument("--prefix", type=Path, required=True, help="where rangeio is installed")
    parser.add_argument("--sections", nargs="+", choices=list(SECTIONS), default=list(SECTIONS))
    parser.add_argument("--only", default="", help="measure the cells that match this pattern, and write no page")
    parser.add_argument("--rounds", type=int, default=9)
    given = parser.parse_args()
    docs = None if given.only else Path(__file__).parent.parent / "docs" / "reference"
    setting = Setting(given.data, given.programs, given.prefix, docs, given.rounds, given.only)
    for name in given.sections:
        text = SECTIONS[name](setting)
        print(f"\n{name}\n{text}", flush=True)
        if docs:
            replace_section(docs / "performance.md", name, text)


if __name__ == "__main__":
    main()
