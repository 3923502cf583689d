"""The `onnxwhy` command: this process becomes the engine."""

import os
import sys

from ._engine import engine_environment, engine_path
from ._errors import Error

EXIT_BAD_USAGE = 2


def main() -> None:
    try:
        engine = engine_path()
        os.execve(engine, [engine, *sys.argv[1:]], engine_environment())
    except (Error, OSError) as error:
        print(f"onnxwhy: cannot start: {error}", file=sys.stderr)
        sys.exit(EXIT_BAD_USAGE)
