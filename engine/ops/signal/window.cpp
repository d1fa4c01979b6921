#include "engine/ops/signal/window.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/base/error.h"
#include "engine/base/literal.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "engine/operation/declaration.h"

namespace td {
namespace {

const std::map<std::string, std::vector<double>>& cosineSums() {
  static const std::map<std::string, std::vector<double>> terms{
      {"boxcar", {1}},
      {"hann", {0.5, -0.5}},
      {"hamming", {0.54, -0.46}},
      {"blackman", {0.42, -0.5, 0.08}},
      {"blackmanharris", {0.35875, -0.48829, 0.14128, -0.01168}},
      {"flattop", {0.21557895, -0.41663158, 0.277263158, -0.083578947, 0.006947368}},
  };
  return terms;
}

/// By its series. The standard library's writes a global, through lgamma, so two threads must not call it.
double besselI0(double argument) {
  double sum = 1;
  double term = 1;
  for (int order = 1; term > 1e-17 * sum; ++order) sum += term *= argument * argument / (4.0 * order * order);
  return sum;
}

}  // namespace

void declareWindow(Declaration& d, Value& window) {
  d.parameter(window, "window", "Window",
              "The taper: a name as in SciPy, a name with its shape such as (\"kaiser\", 8), or the weights.")
      .among({"hann", "hamming", "blackman", "blackmanharris", "flattop", "boxcar", Value::List{"kaiser", 8},
              Value::List{"tukey", 0.5}, Value::List{"gaussian", 100}});
}

Window::Window(const Value& specification) {
  const Value::List parts =
      specification.is<Value::List>() ? specification.list() : Value::List(1, specification);
  if (specification.is<Value::List>() && !parts.empty() && parts[0].isNumber()) {
    name_ = "custom";
    given_ = withParameter("window", [&] { return specification.reals(); });
    if (!std::ranges::all_of(given_, [](double weight) { return std::isfinite(weight); })) {
      throw InputError(concerning("window"), "the weights must be finite");
    }
    return;
  }
  if (!parts.empty() && parts[0].is<std::string>()) name_ = lowerCase(parts[0].text());
  if (name_ == "rect" || name_ == "rectangular") name_ = "boxcar";
  if (parts.size() == 1 && cosineSums().contains(name_)) {
    cosineTerms_ = cosineSums().at(name_);
  } else if (parts.size() == 1 && name_ == "tukey") {
    shape_ = 0.5;
  } else if (parts.size() == 2 && parts[1].isNumber() &&
             (name_ == "kaiser" || name_ == "tukey" || name_ == "gaussian")) {
    shape_ = parts[1].real();
    constexpr double largestBeta = 700;  // The Bessel function overflows soon after.
    if (!std::isfinite(shape_) || shape_ < 0 || (name_ == "kaiser" && shape_ > largestBeta) ||
        (name_ == "gaussian" && shape_ == 0)) {
      throw InputError(concerning("window"), "{:g} is out of range for {}", shape_, name_);
    }
  } else {
    throw InputError(concerning("window"),
                     "choose hann, hamming, blackman, blackmanharris, flattop, boxcar, (\"kaiser\", beta), "
                     "(\"tukey\", alpha), (\"gaussian\", std) or an array, not {}",
                     briefLiteral(specification));
  }
}

void Window::requireLength(std::int64_t length) const {
  if (!given_.empty() && fixedLength() != length)
    throw InputError(concerning("window"), "it has {} weights, and a segment has {} samples", fixedLength(),
                     length);
}

double Window::weight(std::int64_t index, std::int64_t length) const {
  if (!given_.empty()) return given_[index];
  if (length == 1) return 1;
  const double phase = static_cast<double>(index) / static_cast<double>(length);
  const double fromCentre = std::abs(2 * phase - 1);
  if (name_ == "kaiser") {
    return besselI0(shape_ * std::sqrt(1 - fromCentre * fromCentre)) / besselI0(shape_);
  }
  if (name_ == "gaussian")
    return std::exp(-0.5 * std::pow(fromCentre * static_cast<double>(length) / 2 / shape_, 2));
  if (name_ == "tukey") {
    const double taper = std::min(shape_, 1.0);
    return 1 - fromCentre >= taper ? 1 : 0.5 - 0.5 * std::cos(std::numbers::pi * (1 - fromCentre) / taper);
  }
  double sum = 0;
  for (std::size_t order = 0; order < cosineTerms_.size(); ++order) {
    sum += cosineTerms_[order] * std::cos(2 * std::numbers::pi * static_cast<double>(order) * phase);
  }
  return sum;
}

std::vector<double> Window::weights(std::int64_t length) const {
  std::vector<double> all(length);
  constexpr std::int64_t weightsPerTask = 1 << 15;
  parallelFor(divideRoundingUp(length, weightsPerTask), [&](std::int64_t task) {
    for (std::int64_t index = task * weightsPerTask; index < std::min((task + 1) * weightsPerTask, length);
         ++index)
      all[index] = weight(index, length);
  });
  return all;
}

std::vector<double> Window::shortened(std::int64_t length, std::int64_t count) const {
  Window shorter = *this;
  if (name_ == "gaussian") shorter.shape_ *= static_cast<double>(count) / static_cast<double>(length);
  return shorter.weights(count);
}

double Window::freedom(std::int64_t length, std::int64_t hop, std::int64_t count) const {
  constexpr std::int64_t longestCompared = 1024;
  const std::vector<double> form =
      shortened(length, given_.empty() ? std::min(length, longestCompared) : length);
  const auto overlap = [&](std::int64_t lag) {
    return std::inner_product(form.begin() + lag, form.end(), form.begin(), 0.0);
  };
  const double whole = overlap(0);
  double spread = 1;
  for (std::int64_t apart = 1; apart < count && apart * hop < length; ++apart) {
    const double share = overlap(apart * hop * std::ssize(form) / length) / whole;
    spread += 2 * (1 - static_cast<double>(apart) / static_cast<double>(count)) * share * share;
  }
  return 2 * static_cast<double>(count) / spread;
}

Window::Sums Window::sums(std::int64_t length) const {
  // A named window keeps its form at any length, so a long one is a stretched copy of a shorter one. That is
  // exact for sums of cosines, and good to a few parts in a billion for the rest.
  constexpr std::int64_t longestSummed = 1 << 15;
  const std::int64_t summed = given_.empty() ? std::min(length, longestSummed) : length;
  const double stretch = static_cast<double>(length) / static_cast<double>(summed);
  Sums sums;
  for (const double value : shortened(length, summed)) {
    sums.weights += stretch * value;
    sums.squares += stretch * value * value;
  }
  return sums;
}

}  // namespace td
