#pragma once

// How a test makes the stand-ins fail.

#include <array>
#include <cstdint>

namespace td::stand_in {

struct Faults {
  std::int64_t memory = std::int64_t{1} << 31;
  /// This many calls succeed, and the next fails. It is negative again once that has happened.
  std::int64_t callsLeft = -1;
  /// The iterative routines converge for this many matrices, and then not for `stubbornMatrices`.
  std::int64_t easyMatrices = 0;
  std::int64_t stubbornMatrices = 0;
  int computeCapability = 120;
  bool runsKernels = true;
  /// The memory holds the tables of this many plans.
  std::int64_t mostPlans = 1 << 20;
};

Faults& faults();

struct Usage {
  std::int64_t bytesInUse = 0;
  std::int64_t bytesSent = 0;
  std::int64_t bytesReceived = 0;
  std::int64_t streams = 0;
  std::array<bool, 2> hasContext = {};
};

Usage& usage();

}  // namespace td::stand_in
