"""Imports the packages that only some calls need."""

import importlib
from typing import Any


def needed(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        advice = f"this call needs {missing.name}: pip install 'rangeio[{extra}]'"
        raise ModuleNotFoundError(advice, name=missing.name) from missing


def pyarrow() -> Any:
    return needed("pyarrow", "pyarrow")
