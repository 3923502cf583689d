#pragma once

// Include it before any of Highway's headers. One target for each vector width is enough, and each
// compiles its file again. All files need the same set: unoptimized, they share one dispatcher.
#define HWY_DISABLED_TARGETS                                                                       \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | \
   HWY_NEON_BF16)
