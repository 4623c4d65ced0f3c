"""The installed rangeio, and the other readers of Avro."""

import json
import os
import subprocess
from pathlib import Path

import fastavro

ROOT = Path(__file__).parents[2]
COMMAND = os.environ["RANGEIO_COMMAND"]
PEERS = Path(os.environ["RANGEIO_PEERS"])


def rangeio(line, status=0, **environment):
    """Runs the command in the working directory, with no other environment."""
    done = subprocess.run([COMMAND, *line.split()], env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def by_fastavro(*paths):
    rows = []
    for path in paths:
        with open(path, "rb") as file:
            rows.extend(fastavro.reader(file))
    return rows


def by_java(*paths):
    """In Avro's JSON encoding."""
    program = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{PEERS}/jars/*", Path(__file__).with_name("Print.java")]
    printed = subprocess.run([*program, *paths], capture_output=True, check=True).stdout
    return [json.loads(line) for line in printed.split(b"\n") if line.strip()]
