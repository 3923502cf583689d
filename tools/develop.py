"""Builds the engine inside the checkout, for an editable install and for the tests."""

from __future__ import annotations

import argparse
import subprocess
from pathlib import Path

from toolchain import ROOT, build_prefix, cmake_definitions, sanitized_definitions

BUILD = ROOT / "build" / "main"
SANITIZED_BUILD = ROOT / "build" / "sanitized"


def configure(sanitized: bool = False) -> Path:
    """Returns the toolchain's prefix."""
    prefix = build_prefix()
    folder = SANITIZED_BUILD if sanitized else BUILD
    definitions = sanitized_definitions(prefix) if sanitized else cmake_definitions(prefix)
    # The engine's own tree lists the tests too, for clang-tidy.
    flags = [f"-D{name}={value}" for name, value in (definitions | {"ONNXWHY_TESTS": "ON"}).items()]
    stamp = folder / "configured-with.txt"
    if not stamp.exists() or stamp.read_text().splitlines() != flags:
        command = [prefix / "bin" / "cmake", "--fresh", "-S", ROOT, "-B", folder, "-GNinja", *flags]
        subprocess.run([str(word) for word in command], check=True)
        stamp.write_text("\n".join(flags))
    return prefix


def build(targets: list[str], sanitized: bool = False) -> None:
    prefix = configure(sanitized)
    folder = SANITIZED_BUILD if sanitized else BUILD
    subprocess.run([prefix / "bin" / "cmake", "--build", folder, "--target", *targets], check=True)
    if not sanitized:
        _link(ROOT / "build" / "toolchain", prefix)
        _link(ROOT / "python" / "onnxwhy" / "bin" / "onnxwhy", BUILD / "onnxwhy")


def _link(path: Path, target: Path) -> None:
    if not path.is_symlink() or path.readlink() != target:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=["onnxwhy"], help="CMake targets")
    parser.add_argument("--sanitized", action="store_true", help="in the tree with ASan and UBSan")
    arguments = parser.parse_args()
    try:
        build(arguments.targets, arguments.sanitized)
    except subprocess.CalledProcessError as error:
        raise SystemExit(error.returncode) from None
