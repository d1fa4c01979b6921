// The figures that a user has kept, with their verdicts.
#pragma once

#include "engine/views/texts.h"
#include "engine/workspace/document.h"

namespace td {

struct KeptResult {
  std::string name;
  double value;
  Unit unit;
  std::string limits;
  std::optional<bool> passed;  ///< Nothing where there are no limits.

  const char* verdict() const { return passed ? (*passed ? "pass" : "FAIL") : ""; }
};

inline bool isKept(const Step& step) {
  return step.operation && step.operation->judges;
}

/// Each of a few values. Of many, the one that is nearest to a limit or farthest beyond, or else the largest.
std::vector<KeptResult> keptResultsOf(const Step& step, const std::vector<Tensor>& results);

}  // namespace td
