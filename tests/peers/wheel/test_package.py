"""The installed wheel: its command, its types, its public names and its page of the manual."""

import inspect
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import polars
import pytest
import rangeio
from rangeio import _keywords, _native
from tools import COMMAND, ROOT


def test_it_is_one_wheel_for_every_python_outside_the_checkout():
    assert ROOT not in Path(rangeio.__file__).parents and Path(rangeio.__file__).with_name("py.typed").exists()
    assert "cp310-abi3" in metadata.distribution("rangeio").read_text("WHEEL")
    assert all("extra ==" in requirement for requirement in metadata.requires("rangeio"))
    assert subprocess.check_output([COMMAND, "--version"], text=True) == f"rangeio {rangeio.__version__}\n"


def test_only_calls_that_return_its_types_need_pyarrow():
    program = f"""
import sys, rangeio
assert not {{"pyarrow", "polars", "pandas", "numpy", "dask"}} & set(sys.modules)
source = rangeio.Source({str(ROOT / "examples/trips.avro")!r})
assert len(list(source.records())) == rangeio.write(rangeio.scan_polars(source).collect(), "a.avro").records == 2000
source.read()
"""
    for package in [Path(rangeio.__file__).parent, *Path(polars.__file__).parents[1].glob("*polars*")]:
        Path(package.name).symlink_to(package)
    done = subprocess.run([sys.executable, "-S", "-c", program], capture_output=True, text=True, check=False)
    assert done.stderr.endswith("pip install 'rangeio[pyarrow]'\n"), done.stderr


def test_the_command_ends_at_ctrl_c():
    os.mkfifo("pipe")
    with subprocess.Popen([COMMAND, "cat", "pipe"]) as command, open("pipe", "wb"):
        command.send_signal(signal.SIGINT)
        assert command.wait(30) == -signal.SIGINT


def keys(*names):
    return {key.removesuffix("_") for name in names for key in getattr(_keywords, f"{name}Options").__annotations__}


def test_each_option_has_a_typed_keyword():
    source, writer, decoder, log = map(set, _native.option_keys())
    assert (keys("Source"), keys("Writer"), keys("Decoder")) == (source, writer | keys("Store"), decoder)
    # These two belong to calls that only the other languages have.
    assert keys("Log", "Publisher", "Subscriber", "Import", "Export") == log - {"commit", "history"} | decoder | {
        "kafka"
    }


def test_the_stub_is_true():
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "--ignore-disjoint-bases", "rangeio._native"], check=True)


def test_public_names_are_documented_and_kept():
    names = []
    for module in (rangeio, rangeio.log):
        for name in module.__all__:
            item, full = getattr(module, name), f"{module.__name__}.{name}"
            members = [own for own in vars(item) if own[0] != "_"] if inspect.isclass(item) else []
            names += [full, *(f"{full}.{own}" for own in members)]
            assert item.__doc__, full
            assert all(getattr(item, own).__doc__ for own in members if callable(getattr(item, own))), full
    subprocess.run([ROOT / "tests/released/compare", "python"], input="\n".join(names), text=True, check=True)


@pytest.mark.parametrize("page", ["README.md", "docs/using/python.md"])
def test_the_manuals_examples_print_what_it_says(page):
    shutil.copytree(
        ROOT / "examples", "examples", ignore=lambda _, names: [one for one in names if one != "trips.avro"]
    )
    found = re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", (ROOT / page).read_text(), re.DOTALL)
    Path("examples.py").write_text("".join(code for code, _ in found))
    printed = subprocess.check_output([sys.executable, "examples.py"], text=True)
    assert printed and printed == "".join(output for _, output in found)
