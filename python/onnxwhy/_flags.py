"""Keywords as command-line flags, by one rule."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

_ON_BY_DEFAULT = {"probes"}


def as_flags(keywords: Mapping[str, Any]) -> list[str]:
    return [word for name, value in keywords.items() for word in _flag(name, value)]


def _flag(name: str, value: Any) -> Iterator[str]:
    flag = name.replace("_", "-")
    if value is None:
        return
    if isinstance(value, bool):
        if value != (name in _ON_BY_DEFAULT):
            yield f"--{flag}" if value else f"--no-{flag}"
    elif isinstance(value, Mapping):
        yield from (f"--{flag}={key}={_text(item)}" for key, item in value.items())
    elif isinstance(value, (list, tuple)):
        yield from (f"--{flag}={_text(item)}" for item in value)
    else:
        yield f"--{flag}={_text(value)}"


def _text(value: Any) -> str:
    if isinstance(value, (list, tuple)):
        return ",".join(map(_text, value))
    if isinstance(value, bool):
        return str(int(value))
    return os.fsdecode(value) if isinstance(value, (bytes, os.PathLike)) else str(value)
