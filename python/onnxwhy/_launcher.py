"""The `onnxwhy` command: this process becomes the engine."""

import os
import sys
from typing import NoReturn

from onnxwhy._engine import engine_environment, engine_path

EXIT_BAD_USAGE = 2


def main() -> NoReturn:
    engine = os.fspath(engine_path())
    try:
        os.execve(engine, [engine, *sys.argv[1:]], engine_environment())
    except OSError as error:
        print(f"onnxwhy: cannot start the engine, {engine}: {error.strerror}", file=sys.stderr)
        sys.exit(EXIT_BAD_USAGE)
