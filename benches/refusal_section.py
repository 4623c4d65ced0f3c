"""The time and memory that files at and past the limits cost the command."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

from report import table
from setting import Setting


def cat(program: Path, file: Path, output: str) -> tuple[str, float, float]:
    """The outcome, the seconds, and the peak in MiB."""
    start = time.perf_counter()
    command: list[str | Path] = [program, "cat", file, "--format", output]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if not os.WIFEXITED(status):
        raise SystemExit(f"the command crashed on {file}")
    limit = re.search(r"raise (max_\w+)", message)
    outcome = f"`{limit[1]}`" if limit else "error" if status else "read"
    return outcome, time.perf_counter() - start, usage.ru_maxrss / 1024


def refusals(setting: Setting) -> str:
    folder = setting.data / "extremes"
    rows = []
    for name, description in json.loads((folder / "index.json").read_text(encoding="utf-8")).items():
        runs = [cat(setting.prefix / "bin/rangeio", folder / name, output) for output in ("json", "arrow")]
        outcomes, seconds, peaks = zip(*runs, strict=True)
        rows.append([description, *outcomes, f"{max(seconds):.2f}", f"{max(peaks):.0f}"])
    return table(["File", "As JSON", "As Arrow", "Seconds", "Peak MiB"], rows)
