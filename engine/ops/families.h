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
void addTriangularFactors(OperationRegistry& registry);
void addSolves(OperationRegistry& registry);
void addMatrixMeasures(OperationRegistry& registry);
void addEvidence(OperationRegistry& registry);
void addCanonicalPolyadic(OperationRegistry& registry);
void addMultiway(OperationRegistry& registry);
void addReductions(OperationRegistry& registry);
void addShaping(OperationRegistry& registry);
void addJoining(OperationRegistry& registry);
void addEmbedding(OperationRegistry& registry);
void addGathering(OperationRegistry& registry);
void addConversion(OperationRegistry& registry);
void addSources(OperationRegistry& registry);
void addLevels(OperationRegistry& registry);
void addSlicing(OperationRegistry& registry);
void addCalibration(OperationRegistry& registry);

/// In the order of the menus.
inline void addBuiltInOperations(OperationRegistry& registry) {
  for (
      const auto add :
      {addSpectra,           addShortTimeSpectra,  addFourierTransforms, addFourierHelpers, addFilters,
       addSignalWork,        addResampling,        addConvolutions,      addPeaks,          addFactorizations,
       addTriangularFactors, addCanonicalPolyadic, addMultiway,          addEvidence,       addSolves,
       addMatrixMeasures,    addProducts,          addReductions,        addLevels,         addSlicing,
       addCalibration,       addArithmetic,        addFunctions,         addShaping,        addJoining,
       addEmbedding,         addGathering,         addConversion,        addSources}) {
    add(registry);
  }
}

}  // namespace td
