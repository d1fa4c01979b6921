#pragma once

// The algebra of amplitudes, powers and their ratios, which decides between 20·log and 10·log.

#include "engine/tensor/tensor.h"

namespace td {

struct Kind {
  enum class Form {
    plain,
    factor,   ///< A number, a mask, a frequency or a gain in ohms: it leaves the kind of a product alone.
    weight,   ///< A sine, a decay or a sign: a factor beside any other value, and an amplitude alone.
    cross,    ///< Of two different signals, so that its ratio to a power is one of amplitudes.
    product,  ///< It may be a square, or of two different signals.
    level,    ///< In decibels.
  };

  /// The amplitudes that multiply, less those that divide: 2 for a power, and 0 for a ratio.
  double degree = 1;
  /// 1 where decibels are 20·log, 2 where they are 10·log, and 0 where that cannot be told.
  int order = 1;
  Form form = Form::plain;
  /// False where only the unit, or the lack of one, tells.
  bool stated = true;

  static Kind of(const Description& data);
  static Kind power(Form form = Form::plain) { return {2, 2, form}; }
  static Kind ratio(int order) { return {0, order}; }
  static Kind factor() { return {0, 1, Form::factor}; }
  static Kind unknown();

  /// Into the attributes of `data`, whose unit is set. They stay empty where the unit tells as much.
  void writeTo(Description& data) const;
  Kind raised(double exponent) const;
  bool isRatio() const { return degree == 0 && form == Form::plain; }
};

/// Of x·y for an `exponent` of 1, and of x/y for −1.
Kind kindOfProduct(const Description& x, const Description& y, int exponent = 1);
/// Of values from both side by side, or of their sum.
Kind commonKind(const Description& x, const Description& y);

/// 10 or 20. Throws InputError, with `remedy`, where that cannot be told.
double decibelsPerDecade(const Description& data, std::string_view remedy);

}  // namespace td
