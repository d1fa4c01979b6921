#pragma once

// The types that a Recipe's settings may have, and how each passes to and from a Value.

#include <optional>

#include "engine/base/parameter.h"
#include "engine/tensor/default_axis.h"

namespace td {

/// An axis by its name or position, or None for the default one.
struct AxisSetting {
  Value reference = {};

  bool isGiven() const { return !reference.isNone(); }
  /// Its position in `input`. The default one becomes the setting.
  int in(const Description& input, Role preferred = Role::time) {
    if (!isGiven()) reference = input.axisReference(defaultAxis(input, preferred));
    return input.axisIndex(reference);
  }
};

/// Several such, or None for a choice that is the operation's.
struct AxesSetting {
  Value references = {};

  bool isGiven() const { return !references.isNone(); }
  /// Their positions in `input`. Where there are none, `chosen` or else all become the setting.
  AxisList in(const Description& input, std::optional<AxisList> chosen = {});
  /// The same, with the one default axis as the choice.
  AxisList orDefaultIn(const Description& input);
};

template <class Setting>
struct Codec;

#define TD_CODEC(Setting, parameterType, reading, writing)              \
  template <>                                                           \
  struct Codec<Setting> {                                               \
    static constexpr ParameterType type = ParameterType::parameterType; \
    static Setting read(const Value& value) {                           \
      return reading;                                                   \
    }                                                                   \
    static Value write(const Setting& setting) {                        \
      return writing;                                                   \
    }                                                                   \
  }

/// A whole one as an integer, as people write it.
Value plainNumber(double number);

TD_CODEC(bool, boolean, value.boolean(), setting);
TD_CODEC(std::int64_t, integer, value.integer(), setting);
TD_CODEC(double, real, value.real(), plainNumber(setting));
TD_CODEC(std::string, text, value.text(), setting);
TD_CODEC(DType, choice, typeNamed(value.text()), std::string(nameOf(setting)));
TD_CODEC(AxisSetting, axis, {value}, setting.reference);
TD_CODEC(AxesSetting, axes, {value}, setting.references);
TD_CODEC(Shape, integers, value.integers(), Value::listOf(setting));
TD_CODEC(std::vector<double>, reals, value.reals(), Value::listOf(setting));
TD_CODEC(std::vector<std::string>, texts, value.texts(), Value::listOf(setting));
TD_CODEC(Value::List, list, value.list(), setting);
TD_CODEC(Value::Map, map, value.map(), setting);
TD_CODEC(Value, any, value, setting);
#undef TD_CODEC

template <class Setting>
struct Codec<std::optional<Setting>> {
  static constexpr ParameterType type = Codec<Setting>::type;
  static Setting read(const Value& value) { return Codec<Setting>::read(value); }
  static Value write(const std::optional<Setting>& setting) {
    return setting ? Codec<Setting>::write(*setting) : Value();
  }
};

}  // namespace td
