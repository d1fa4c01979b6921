#pragma once

// Highway compiles each file of this folder once for each instruction set, and chooses among them at run
// time. AVX-512, AVX2 and plain code are enough, and each further one would cost as much to build.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4)
