"""Writes measurements as Markdown tables and an SVG chart."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

BAR_HEIGHT = 22
LABEL_WIDTH = 130
BARS_WIDTH = 480
TOP = 34


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(heading) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *rows])


def replace_section(page: Path, name: str, text: str) -> None:
    """Replaces what stands between the section's two markers."""
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    pattern = re.compile(f"{start}.*{end}", re.DOTALL)
    written, found = pattern.subn(lambda _: f"{start}\n{text}\n{end}", page.read_text(encoding="utf-8"))
    if not found:
        raise SystemExit(f"{page} has no markers for {name}")
    page.write_text(written, encoding="utf-8")


def chart(title: str, ratios: dict[str, float]) -> str:
    """A bar for each ratio, and a line where the two readers would be equal."""
    scale = BARS_WIDTH / max(1, *ratios.values())
    width, height = LABEL_WIDTH + BARS_WIDTH + 60, TOP + BAR_HEIGHT * len(ratios) + 28
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">',
        "<style>text { font: 13px sans-serif }</style>",
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="10" y="20" style="font-weight: bold">{title}</text>',
    ]
    for index, (label, ratio) in enumerate(ratios.items()):
        top, length = TOP + index * BAR_HEIGHT, round(ratio * scale)
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{top + 13}" text-anchor="end">{label}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length}" height="{BAR_HEIGHT - 5}" fill="#3b7dd8"/>',
            f'<text x="{LABEL_WIDTH + length + 6}" y="{top + 13}">{ratio:.1f}x</text>',
        ]
    equal = round(LABEL_WIDTH + scale)
    parts += [
        f'<path d="M{equal} {TOP - 4}V{height - 24}" stroke="black" stroke-dasharray="3"/>',
        f'<text x="{equal}" y="{height - 9}" text-anchor="middle">equal speed</text>',
        "</svg>\n",
    ]
    return "\n".join(parts)
