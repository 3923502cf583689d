"""The CPU features that decide which kernels a runtime takes, under Linux's names."""

from __future__ import annotations

import sys
from pathlib import Path

# NumPy asks the processor itself, so an emulator's features show. /proc/cpuinfo is the host's, and
# is believed only about features that NumPy does not know, where it saw their prerequisite.
_FEATURES = {
    "sse4_1": "SSE41",
    "avx": "AVX",
    "fma": "FMA3",
    "f16c": "F16C",
    "avx2": "AVX2",
    "avx_vnni": "AVX2",
    "avx512f": "AVX512F",
    "avx512_vnni": "AVX512VNNI",
    "avx512_bf16": "AVX512F",
    "avx512_fp16": "AVX512F",
    "amx_int8": "AVX512F",
    "asimd": "ASIMD",
    "asimdhp": "ASIMDHP",
    "asimddp": "ASIMDDP",
    "sve": "SVE",
}
_UNKNOWN_TO_NUMPY = {"avx_vnni", "avx512_bf16", "avx512_fp16", "amx_int8"}


def cpu_features() -> str:
    core = sys.modules.get("numpy._core._multiarray_umath")
    seen = (core or sys.modules["numpy.core._multiarray_umath"]).__cpu_features__
    cpuinfo = Path("/proc/cpuinfo")
    absent = _UNKNOWN_TO_NUMPY - set(cpuinfo.read_text().split() if cpuinfo.exists() else ())
    return " ".join(name for name, key in _FEATURES.items() if seen.get(key) and name not in absent)
