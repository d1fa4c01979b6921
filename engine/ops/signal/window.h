#pragma once

#include <vector>

#include "engine/base/parameter.h"

namespace td {

class Declaration;
void declareWindow(Declaration& d, Value& window);

/// A taper, given as SciPy gives it: a name, a name with its shape such as ("kaiser", 8), or the weights.
/// Named windows are periodic.
class Window {
 public:
  /// Throws InputError.
  explicit Window(const Value& specification);

  /// The number of weights, if the user gave them; otherwise 0.
  std::int64_t fixedLength() const { return std::ssize(given_); }
  /// Throws InputError if the user gave another number of weights.
  void requireLength(std::int64_t length) const;
  std::vector<double> weights(std::int64_t length) const;

  struct Sums {
    double weights = 0;
    double squares = 0;
  };
  /// Quick at any length, since `infer` needs them.
  Sums sums(std::int64_t length) const;
  /// The degrees of freedom of a mean of `count` power spectra of noise, whose segments lie `hop` apart.
  /// Welch (1967).
  double freedom(std::int64_t length, std::int64_t hop, std::int64_t count) const;

 private:
  /// Its form, in `count` weights.
  std::vector<double> shortened(std::int64_t length, std::int64_t count) const;
  double weight(std::int64_t index, std::int64_t length) const;

  std::string name_;
  std::vector<double> given_;
  std::vector<double> cosineTerms_;
  double shape_ = 0;
};

}  // namespace td
