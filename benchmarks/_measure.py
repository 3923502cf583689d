"""Clocks and memory gauges that the benchmarks share."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MIB = 1 << 20
SAMPLE_SECONDS = 0.02


def installed(program: str) -> str:
    """The command of this Python environment, as a user would start it."""
    return shutil.which(program, path=os.path.dirname(sys.executable)) or program


def engine() -> str:
    return os.environ.get("ONNXWHY_ENGINE") or installed("onnxwhy")


def best_time(work: Callable[[], object], runs: int, clock: str = "wall") -> float:
    read = time.process_time if clock == "cpu" else time.perf_counter
    times = []
    for _ in range(runs):
        start = read()
        work()
        times.append(read() - start)
    return min(times)


@dataclass
class Watched:
    seconds: float = 0
    own_peak: int = 0  # the most resident bytes of the process itself, mapped files included
    total_peak: int = (
        0  # the most of it and all its children at once; a shared page counts for each
    )
    status: int = 0
    output: str = ""


def _high_water_mark(pid: int) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) << 10 for line in lines if "VmHWM" in line), default=0)


def watch(command: Sequence[object]) -> Watched:
    """Runs a command and samples its memory."""
    seen = Watched()
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen([str(word) for word in command], stdout=output)
        while process.poll() is None:
            with suppress(psutil.Error, OSError):  # one has just ended
                family = [process, *process.children(recursive=True)]
                seen.own_peak = max(seen.own_peak, _high_water_mark(process.pid))
                total = sum(member.memory_info().rss for member in family)
                seen.total_peak = max(seen.total_peak, seen.own_peak, total)
            time.sleep(SAMPLE_SECONDS)
        seen.seconds, seen.status = time.perf_counter() - start, process.returncode
        output.seek(0)
        seen.output = output.read()
    return seen


def process_time(command: Sequence[object], runs: int) -> float:
    """The fastest wall time of a command that succeeds, with nothing watching it."""
    words = [str(word) for word in command]
    return best_time(lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL), runs)
