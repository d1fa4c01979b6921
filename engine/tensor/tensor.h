#pragma once

#include <string>
#include <vector>

#include "engine/base/progress.h"
#include "engine/base/value.h"
#include "engine/tensor/array.h"
#include "engine/tensor/axis.h"

namespace td {

/// All that is known of a tensor without its samples.
struct Description {
  DType type = DType::float64;
  std::vector<Axis> axes = {};
  Unit unit = {};
  /// Facts that travel with the values. "kind", "degree" and "form" spell a Kind; "carrier" is the centre
  /// frequency of a complex recording, in hertz; "difference" marks temperatures that have no zero.
  Value::Map attributes = {};
  std::string device = hostDevice;
  /// Nothing is known before it is computed, not even the type or the number of axes.
  bool isOpaque = false;
  /// Its values are read, or computed, only as they are asked for.
  bool isLazy = false;

  static Description opaque() { return {.axes = {{.size = unknownExtent}}, .isOpaque = true}; }
  /// With nameless, uncalibrated axes.
  static Description plain(const Shape& shape, DType type);

  int rank() const { return static_cast<int>(axes.size()); }
  Shape shape() const;
  /// False while an extent depends on data that have not arrived.
  bool isKnown() const;
  bool isPower() const;
  bool isLevel() const { return lookUp(attributes, "kind") == "level" || unit.text().starts_with("dB"); }

  /// The axis whose elements have units of their own, in place of `unit`, or −1.
  int axisOfUnits() const;
  /// Leaves those only where they differ, on a single axis, and `unit` does not overrule them.
  void settleUnits();

  /// The position of an axis given by name or by position. Throws InputError, listing the axes.
  int axisIndex(const Value& reference) const;
  /// The same for a list, in which no axis may come twice.
  AxisList axisIndices(const Value& references) const;
  /// The name of an axis, or its position if it has none.
  Value axisReference(int index) const;
  /// The same two for the key of a map, where a position is text.
  int axisForKey(const std::string& key) const;
  std::string keyOf(int index) const {
    return axes[index].name.empty() ? std::to_string(index) : axes[index].name;
  }
  /// `wanted`, numbered if an axis has that name already.
  std::string unusedAxisName(const std::string& wanted) const;

  /// Throws InputError for a repeated axis name or a shape that overflows.
  void validate() const;
};

class Tensor;

/// The way to what a tensor has pooled along an axis, by computing a part of it again.
struct Detail {
  int axis;
  /// Covers those coordinates with about `count` elements, or with all that there are.
  std::function<Tensor(double low, double high, std::int64_t count, const Progress&)> within;
};

/// An immutable array with calibrated axes and a unit.
class Tensor {
 public:
  /// Throws InputError unless the two agree in shape, type and device.
  Tensor(Array array, Description description, std::shared_ptr<const Detail> detail = {});
  explicit Tensor(const Array& array);

  const Array& array() const { return array_; }
  const Description& description() const { return description_; }
  const Shape& shape() const { return array_.shape(); }
  const Axis& axis(int index) const { return description_.axes.at(index); }
  /// Null where nothing was pooled.
  const std::shared_ptr<const Detail>& detail() const { return detail_; }

 private:
  Array array_;
  Description description_;
  std::shared_ptr<const Detail> detail_;
};

/// "4301×2 float32".
std::string summaryText(const Description& description);
/// "time: 0 to 0.5 s in steps of 0.001".
std::string summaryText(const Axis& axis);

}  // namespace td
