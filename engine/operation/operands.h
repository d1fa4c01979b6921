#pragma once

// The units of an operation's inputs: converting those that must agree, and following those of columns.

#include "engine/operation/recipe.h"
#include "engine/tensor/units/conversion.h"

namespace td {

/// Whether `data` are temperatures, or differences of them.
Zero zeroOf(const Description& data);
/// Says that they are differences, if they are temperatures at all.
void markAsDifference(Description& data);

/// The inputs of a call, with the conversions that come before its work.
class Operands {
 public:
  explicit Operands(std::vector<Description>& descriptions) : inputs(descriptions) {}

  /// In a sum, kelvin beside degrees are a difference, and so are plain decibels beside a level.
  enum class Purpose { comparison, sum, difference };
  /// Puts the chosen inputs, by default all, in the unit of the first that has one. No unit matches any.
  /// These all throw InputError for unlike dimensions.
  void shareUnit(std::vector<std::size_t> chosen = {}, Purpose purpose = Purpose::comparison);
  /// Puts all columns of an input in the unit of its first, if they lie along one of `axes`.
  void shareUnitAlong(std::size_t input, const AxisList& axes);
  /// Gives an input one unit, or one for each column.
  void convert(std::size_t input, const std::vector<Unit>& wanted, Zero zero);

  /// `array` after the conversions of its input.
  Array converted(std::size_t input, Array array, const Backend& backend, const Progress& progress) const;

  std::vector<Description>& inputs;

 private:
  /// Whether any two units among the inputs, or their columns, differ.
  bool differ() const;

  struct Change {
    std::size_t input;
    int axis;  ///< Along which there is a rescaling for each element, or −1.
    DType type;
    std::vector<Rescaling> rescalings;
  };
  std::vector<Change> changes_;
};

/// Gives each column of `outputs` the unit that `describe` finds for it, where columns of `inputs` have their
/// own.
void followColumnUnits(
    std::vector<Description>& outputs, const std::vector<Description>& inputs,
    const std::function<std::vector<Description>(const std::vector<Description>&)>& describe);

}  // namespace td
