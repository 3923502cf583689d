"""Builds the engine inside the checkout, for an editable install and for the tests."""

from __future__ import annotations

import argparse
import subprocess
from pathlib import Path

from toolchain import ROOT, build_prefix, cmake_definitions

BUILD = ROOT / "build" / "main"


def configure() -> Path:
    """Returns the toolchain's prefix, which build/toolchain then links to."""
    prefix = build_prefix()
    definitions = {**cmake_definitions(prefix), "ONNXWHY_TESTS": "ON"}
    flags = [f"-D{name}={value}" for name, value in definitions.items()]
    stamp = BUILD / "configured-with.txt"
    if not stamp.exists() or stamp.read_text().splitlines() != flags:
        command = [prefix / "bin" / "cmake", "--fresh", "-S", ROOT, "-B", BUILD, "-GNinja", *flags]
        subprocess.run([str(word) for word in command], check=True)
        stamp.write_text("\n".join(flags))
    _link(ROOT / "build" / "toolchain", prefix)
    return prefix


def build(targets: list[str]) -> None:
    cmake = configure() / "bin" / "cmake"
    subprocess.run([cmake, "--build", BUILD, "--target", *targets], check=True)
    _link(ROOT / "python" / "onnxwhy" / "bin" / "onnxwhy", BUILD / "onnxwhy")


def _link(path: Path, target: Path) -> None:
    if not path.is_symlink() or path.readlink() != target:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=["onnxwhy"], help="CMake targets")
    try:
        build(parser.parse_args().targets)
    except subprocess.CalledProcessError as error:
        raise SystemExit(error.returncode) from None
