"""Runs the fuzz targets of build/sanitized: briefly and with a fixed seed, or for some minutes."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build" / "sanitized" / "tests" / "fuzz"
# The executions of a short run, seeds included. Each takes some seconds.
SHORT_RUNS = {"data_file": 5000, "frame": 1000, "graph": 8000, "recording": 500}
LONGEST_INPUT = 16384
HANG_SECONDS = 60


def make_seeds():
    folder = BUILD / "seeds"
    done = folder / "complete"
    changed = max(script.stat().st_mtime for script in HERE.glob("*seeds.py"))
    if not done.exists() or done.stat().st_mtime < changed:
        shutil.rmtree(folder, ignore_errors=True)
        subprocess.run([sys.executable, HERE / "seeds.py", folder], check=True)
        done.touch()
    return folder


def fuzz(target, seeds, seconds):
    """Whether it found nothing. A long run goes on from the inputs that earlier ones kept."""
    corpus = BUILD / ("corpus" if seconds else "short") / target
    if not seconds:
        shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True, exist_ok=True)
    # Mutations that copy the operands of comparisons would copy addresses, which vary by run.
    repeatable = ["-seed=1", f"-runs={SHORT_RUNS[target]}", "-use_cmp=0"]
    extent = [f"-max_total_time={seconds}"] if seconds else repeatable
    options = [
        f"-max_len={LONGEST_INPUT}",
        f"-timeout={HANG_SECONDS}",
        f"-artifact_prefix={BUILD}/{target}-",
        "-print_funcs=0",
        "-reload=0",
    ]
    log = BUILD / f"{target}.log"
    with log.open("w") as file:
        command = [BUILD / f"{target}_fuzzer", *extent, *options, corpus, seeds / target]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        status = subprocess.run(command, stderr=file, env=environment, check=False).returncode
    lines = log.read_text(errors="replace").splitlines()
    if status != 0:
        print("\n".join(line for line in lines if not re.match(r"#\d+\t", line)))
    print(f"{target}: {'FAILED, see ' + str(log) if status else lines[-1]}", flush=True)
    return status == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=SHORT_RUNS, help=", ".join(SHORT_RUNS))
    parser.add_argument("--seconds", type=int, default=0, help="for each target")
    arguments = parser.parse_args()
    seeds = make_seeds()
    results = [fuzz(target, seeds, arguments.seconds) for target in arguments.targets]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
