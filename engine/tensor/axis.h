#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/value.h"
#include "engine/tensor/units/unit.h"

namespace td {

/// Coordinates given one by one, with the facts that would otherwise take a pass over them at each question.
struct UnevenCoordinates {
  explicit UnevenCoordinates(std::vector<double> coordinates);

  std::vector<double> values;
  int direction;
  std::optional<double> interval;  ///< Set if they are even but for slight jitter or the rounding of text.
};

/// An extent that depends on the data, and is not known until they arrive.
inline constexpr std::int64_t unknownExtent = -1;

/// Which of a transform and its inverse is divided by the length. `mixed` follows arithmetic between results
/// that disagree.
enum class Norm : std::uint8_t { backward, ortho, forward, mixed };

/// One dimension of a tensor, with even, uneven or labelled coordinates.
///
/// Even coordinates are `base + spacing · (first + (index + roll) mod size)`. The whole numbers keep them
/// exact under slicing, and let an FFT's wrapped order (0, 1, 2, −2, −1) need no table.
struct Axis {
  std::string name = {};
  std::int64_t size = 0;
  Unit unit = {};
  double base = 0;
  double spacing = 1;
  std::int64_t first = 0;
  std::int64_t roll = 0;
  std::shared_ptr<const UnevenCoordinates> uneven = {};
  std::shared_ptr<const std::vector<std::string>> labels = {};
  /// The unit of the values at each element, where those differ, as a table's columns may.
  std::shared_ptr<const std::vector<Unit>> units = {};
  /// The axis that a Fourier transform turned into this one, for the opposite transform to restore.
  std::shared_ptr<const Axis> origin = {};
  /// What that transform did, for the opposite one to undo.
  bool madeByInverse = false;
  bool centered = false;
  Norm norm = Norm::backward;

  /// Coordinates that are even to rounding make an even axis. Throws InputError for one that is not finite.
  static Axis withCoordinates(std::string name, std::vector<double> coordinates, Unit unit);
  static Axis withLabels(std::string name, std::vector<std::string> labels);

  double coordinate(std::int64_t index) const {
    if (uneven) return uneven->values[index];
    return base + spacing * static_cast<double>(first + (roll == 0 ? index : (index + roll) % size));
  }
  std::vector<double> coordinates() const;
  bool isEven() const { return !uneven && roll == 0; }
  /// 1 if the coordinates rise throughout, −1 if they fall, else 0.
  int direction() const;
  /// An uncalibrated axis only counts its elements, and counts afresh after a slice or a shift.
  bool isCalibrated() const {
    return !unit.empty() || uneven || spacing != 1 || base != 0 || first != 0 || (origin && !madeByInverse);
  }
  bool isTime() const;
  bool isFrequency() const;

  /// The distance between samples, forgiving the rounding of text and slight jitter.
  /// Throws InputError where there are real gaps.
  double samplingInterval() const;
  /// In seconds at `rate` hertz if it only counts samples. Throws InputError if it has another rate already.
  Axis sampledAt(double rate) const;
  /// The positions of the elements, in the order of rising coordinates.
  std::vector<std::int64_t> risingOrder() const;
  /// The number of leading elements that lie before `value`, on an axis that rises or falls throughout.
  std::int64_t countBefore(double value) const;
  std::int64_t nearest(double value) const;
  /// "force" will do for "force (N)". Throws InputError, listing the labels.
  std::int64_t indexOfLabel(const std::string& label) const;
  /// A label that ends in the unit of its values, in place of the one that it may have had in its file.
  std::string labelWithUnit(std::int64_t index) const;
  /// `value`, which is a coordinate or the text of one with its unit. Throws InputError.
  double coordinateFrom(const Value& value) const;

  Axis sliced(std::int64_t start, std::int64_t count, std::int64_t stride) const;
  /// The axis of the elements at `positions`.
  Axis picked(const std::vector<std::int64_t>& positions) const;
  /// The axis after its elements move `shift` places to the right, wrapping around.
  Axis rolled(std::int64_t shift) const;
  /// With its coordinates in another unit. Throws InputError.
  Axis convertedTo(const Unit& wanted) const;
  /// In whichever unit.
  bool hasCoordinatesOf(const Axis& other) const;
  /// Whether it tells its elements apart by more than their positions.
  bool isMarked() const { return isCalibrated() || labels; }
  /// Takes over what `other` remembers of the transform that made it.
  void rememberAs(const Axis& other);

  /// All of the axis as plain data, and back. Entries at their defaults are left out.
  Value::Map toMap() const;
  static Axis fromMap(const Value::Map& map);
};

}  // namespace td
