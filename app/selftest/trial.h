#pragma once

#include <complex>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "engine/device/backend.h"

namespace td::selftest {

/// The references work in one type, which holds every value that the trials use.
using Number = std::complex<double>;
using Numbers = std::vector<Number>;

enum class View { packed, offset, strided, flipped, transposed, broadcast };
inline constexpr int viewCount = 6;
/// Goes round the views, so that a loop over sizes and types meets them all without multiplying its cases.
View viewNumber(std::int64_t number);
const char* nameOf(View view);

/// An array on the device, and its elements in row-major order.
struct Operand {
  MutableArray array;
  Numbers values;
};

/// `value` as an element of `type` holds it.
Number narrowed(Number value, DType type);

/// One case. Its arrays lie among other values, and it fails if an input or those values change.
/// A failure is an Error.
class Trial {
 public:
  explicit Trial(const Backend& tested) : backend(tested) {}

  /// Each part of a fraction is within ±2, and whole numbers are small.
  Numbers random(std::int64_t count, DType type);
  Operand input(const Shape& shape, DType type, View view = View::packed);
  Operand input(const Numbers& values, const Shape& shape, DType type, View view = View::packed);
  /// The same in host memory.
  Operand hostInput(const Shape& shape, DType type, View view);
  /// It starts with `values`, or with rubbish. An output cannot be broadcast, so that view stands for packed.
  MutableArray output(const Shape& shape, DType type, View view = View::packed, const Numbers& values = {});

  Numbers read(const Array& array) const;
  /// No element is off by more than `roundings` of `scale`, or of the largest one expected. Whole numbers,
  /// infinities and NaN must match exactly.
  void expect(const Array& actual, const Numbers& expected, double roundings = 0, double scale = 0) const;
  static void expectClose(const char* what, const Numbers& actual, const Numbers& expected, DType type,
                          double roundings, double scale = 0);
  void expectNothingElseChanged() const;

  const Backend& backend;

 private:
  struct Watched {
    Array whole;
    Numbers values;
    std::vector<std::int64_t> writable;
  };

  Operand place(const Numbers& values, const Shape& shape, DType type, View view, bool onHost);

  std::mt19937_64 random_;
  std::vector<Watched> watched_;
};

/// The cases of one device.
class Suite {
 public:
  /// With `first`, it skips the cases before that one, and names each of the others as it starts.
  Suite(const Backend& tested, std::optional<std::int64_t> first) : backend(tested), first_(first) {}

  /// Those of `types` that the device has.
  std::vector<DType> supported(const std::vector<DType>& types) const;
  std::vector<DType> fractionalTypes() const;
  std::vector<DType> kernelTypes() const;

  /// `what` names the primitive, and the rest says which case of it this is. Prints a failure, and throws
  /// Error if the device is of no use after it.
  void run(const std::string& what, DType type, const Shape& shape, View view,
           const std::function<void(Trial&)>& body);

  const Backend& backend;
  std::int64_t cases = 0;
  std::int64_t passed = 0;
  std::int64_t failed = 0;

 private:
  std::optional<std::int64_t> first_;
};

void tryCopies(Suite& suite);
void tryMaps(Suite& suite);
void tryReductions(Suite& suite);
void tryTransforms(Suite& suite);
void tryProducts(Suite& suite);
void tryFactorizations(Suite& suite);

/// Prints the time of each kind of work on data that is on the device already, beside the CPU's.
void printTimes(const Backend& backend);

}  // namespace td::selftest
