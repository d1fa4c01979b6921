#pragma once

// Highway compiles each file of this folder once for each instruction set, and chooses among them at run
// time. AVX2 and plain code are enough. AVX-512 stays off until the tests have run on a processor that has
// it.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL)
