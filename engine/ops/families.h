#pragma once

#include "engine/ops/operation.h"

namespace td {

void addSpectra(OperationRegistry& registry);
void addFourierTransforms(OperationRegistry& registry);
void addFourierHelpers(OperationRegistry& registry);
void addFactorizations(OperationRegistry& registry);
void addProducts(OperationRegistry& registry);
void addLevels(OperationRegistry& registry);
void addSlicing(OperationRegistry& registry);
void addCalibration(OperationRegistry& registry);

/// In the order of the menus.
inline void addBuiltInOperations(OperationRegistry& registry) {
  for (const auto add : {addSpectra, addFourierTransforms, addFourierHelpers, addFactorizations, addProducts,
                         addLevels, addSlicing, addCalibration}) {
    add(registry);
  }
}

}  // namespace td
