"""Imports what the user names as code: `net.py:build` or `package.module:build`."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from ._errors import Error, describe
from ._user_code import is_user_file


@contextmanager
def blaming(spec: str) -> Iterator[None]:
    """Turns what the user's code raises into one message with its place."""
    try:
        yield
    except Error:
        raise
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if is_user_file(f.filename)]
        place = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
        raise Error(f"cannot load {spec}{place}: {describe(error)}") from error


def load_object(spec: str) -> Any:
    where, _, name = spec.rpartition(":")
    if not where or not name:
        raise Error(f"expected FILE.py:NAME or MODULE:NAME, and found `{spec}`")
    with blaming(spec):
        found: Any = _import_file(where) if where.endswith(".py") else _import_module(where)
        for part in name.split("."):
            if not hasattr(found, part):
                raise Error(f"cannot load {spec}: {where} has no `{name}`")
            found = getattr(found, part)
    return found


def _search_first(folder: str) -> None:
    if folder not in sys.path:
        sys.path.insert(0, folder)


def _import_module(name: str) -> ModuleType:
    _search_first(os.getcwd())
    return importlib.import_module(name)


def _import_file(where: str) -> ModuleType:
    path = Path(where).absolute()
    if not path.is_file():
        raise Error(f"cannot load {where}: there is no such file")
    _search_first(os.getcwd())
    _search_first(str(path.parent))  # as when it is run as a script
    name = path.stem if path.stem not in sys.modules else f"onnxwhy_user_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module  # dataclasses, pickle and TorchScript look it up
    spec.loader.exec_module(module)
    return module
