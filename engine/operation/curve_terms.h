// The built-in shapes of curve fits. A click on a plot adds one, so these are outside the operation.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace td {

struct CurveTerm {
  /// In the order in which their starts are found.
  enum class Family : std::uint8_t { background, decay, wave, peak };

  std::string shape;  ///< As in the model.
  Family family;
  /// The first, and all of a background's, are those in which it is linear.
  std::vector<std::string> parameters;
  std::string pattern;  ///< Its formula, with {0} and so on for the parameters.
};

/// The terms of a sum of shapes, with their parameters numbered where a name would repeat. Nothing if the
/// model names no shape, and so is a formula. Throws InputError if it mixes the two.
std::optional<std::vector<CurveTerm>> curveTermsOf(const std::string& model);
std::string formulaOf(const std::vector<CurveTerm>& terms);
/// For messages.
const char* curveShapeNames();

}  // namespace td
