#pragma once

#include "engine/ops/operation.h"

namespace td {

void addSpectra(OperationRegistry& registry);
void addFourierTransforms(OperationRegistry& registry);
void addFourierHelpers(OperationRegistry& registry);
void addFactorizations(OperationRegistry& registry);
void addProducts(OperationRegistry& registry);
void addSignalWork(OperationRegistry& registry);
void addShortTimeSpectra(OperationRegistry& registry);
void addConvolutions(OperationRegistry& registry);
void addFilters(OperationRegistry& registry);
void addResampling(OperationRegistry& registry);
void addPeaks(OperationRegistry& registry);
void addArithmetic(OperationRegistry& registry);
void addFunctions(OperationRegistry& registry);
void addLevels(OperationRegistry& registry);
void addSlicing(OperationRegistry& registry);
void addCalibration(OperationRegistry& registry);

/// In the order of the menus.
inline void addBuiltInOperations(OperationRegistry& registry) {
  for (const auto add : {addSpectra, addShortTimeSpectra, addFourierTransforms, addFourierHelpers, addFilters,
                         addSignalWork, addResampling, addConvolutions, addPeaks, addFactorizations,
                         addProducts, addLevels, addSlicing, addCalibration, addArithmetic, addFunctions}) {
    add(registry);
  }
}

}  // namespace td
