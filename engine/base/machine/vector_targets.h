#pragma once

// Highway compiles each file that includes this once for each instruction set, and chooses among them at run
// time. AVX-512 stays off until the tests have run on a processor that has it.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL)
