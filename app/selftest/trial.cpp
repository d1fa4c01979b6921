#include "app/selftest/trial.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

namespace td::selftest {
namespace {

bool isWhole(DType type) {
  return kindOf(type) != 'f' && kindOf(type) != 'c';
}

template <class Element>
Element encoded(Number value) {
  if constexpr (isComplexElement<Element>) {
    // GCC 12's vectoriser drops the rounding of a pair of doubles that is widened again at once.
    const volatile auto real = static_cast<RealOf<Element>>(value.real());
    return {real, static_cast<RealOf<Element>>(value.imag())};
  } else if constexpr (std::is_integral_v<Element>) {
    return static_cast<Element>(static_cast<std::int64_t>(value.real()));
  } else {
    return static_cast<Element>(value.real());
  }
}

template <class Element>
Number decoded(Element element) {
  if constexpr (isComplexElement<Element>) {
    return element;
  } else {
    return static_cast<double>(element);
  }
}

Layout layoutOf(const Shape& shape, View view) {
  Layout layout = Layout::packed(shape);
  if (view == View::offset || view == View::strided) layout.offset = 1;
  if (view == View::transposed) {
    layout.strides = Layout::packed({shape.rbegin(), shape.rend()}).strides;
    std::ranges::reverse(layout.strides);
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::int64_t& stride = layout.strides[axis];
    if (view == View::strided) stride *= 2;
    if (view == View::broadcast && axis == 0) stride = 0;
    if (view == View::flipped && shape[axis] > 0) {
      layout.offset += (shape[axis] - 1) * stride;
      stride = -stride;
    }
  }
  return layout;
}

/// Where each element lies in its storage, in row-major order.
std::vector<std::int64_t> placesIn(const Layout& layout) {
  std::vector<std::int64_t> places{layout.offset};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    std::vector<std::int64_t> finer;
    for (const std::int64_t place : places) {
      for (std::int64_t index = 0; index < layout.shape[axis]; ++index)
        finer.push_back(place + index * layout.strides[axis]);
    }
    places = std::move(finer);
  }
  return places;
}

bool matches(double actual, double expected, double tolerance) {
  return actual == expected || std::abs(actual - expected) <= tolerance ||
         (std::isnan(actual) && std::isnan(expected));
}

std::string textOf(Number value) {
  return value.imag() == 0 ? fmt::format("{}", value.real())
                           : fmt::format("{}{:+}j", value.real(), value.imag());
}

}  // namespace

View viewNumber(std::int64_t number) {
  return static_cast<View>(number % viewCount);
}

const char* nameOf(View view) {
  constexpr std::array names{"packed", "offset", "strided", "flipped", "transposed", "broadcast"};
  return names.at(static_cast<std::size_t>(view));
}

Number narrowed(Number value, DType type) {
  visitAnyType(type, [&]<class Element>(Element) { value = decoded(encoded<Element>(value)); });
  return value;
}

Numbers Trial::random(std::int64_t count, DType type) {
  const auto fraction = [this] { return std::ldexp(static_cast<double>(random_() >> 11), -51) - 2; };
  Numbers values(count);
  for (Number& value : values) {
    value = {fraction(), fraction()};
    if (isWhole(type)) value = type == DType::boolean ? value.real() : 5 * value.real();
    value = narrowed(kindOf(type) == 'u' ? std::abs(value) : value, type);
  }
  return values;
}

Operand Trial::place(const Numbers& values, const Shape& shape, DType type, View view, bool onHost) {
  const Layout layout = layoutOf(shape, view);
  const std::vector<std::int64_t> places = placesIn(layout);
  constexpr std::int64_t margin = 3;
  Numbers all = random(elementCount(shape) * (view == View::strided ? 2 : 1) + margin, type);
  for (std::size_t index = 0; index < values.size(); ++index)
    all[places.at(index)] = narrowed(values[index], type);

  const MutableArray staged = allocateOnHost({std::ssize(all)}, type);
  visitAnyType(type, [&]<class Element>(Element) {
    std::ranges::transform(all, staged.data<Element>(), encoded<Element>);
  });
  const MutableArray whole = onHost ? staged : backend.copyOf(staged, type, {});
  Operand operand{{whole.storage(), type, layout}, {}};
  for (const std::int64_t at : places) operand.values.push_back(all[at]);
  watched_.push_back({whole, std::move(all), {}});
  return operand;
}

Operand Trial::input(const Shape& shape, DType type, View view) {
  return place({}, shape, type, view, false);
}

Operand Trial::input(const Numbers& values, const Shape& shape, DType type, View view) {
  return place(values, shape, type, view, false);
}

Operand Trial::hostInput(const Shape& shape, DType type, View view) {
  return place({}, shape, type, view, true);
}

MutableArray Trial::output(const Shape& shape, DType type, View view, const Numbers& values) {
  MutableArray array = place(values, shape, type, view == View::broadcast ? View::packed : view, false).array;
  watched_.back().writable = placesIn(array.layout());
  return array;
}

Numbers Trial::read(const Array& array) const {
  const Array here = backend.download(array, {});
  Numbers values;
  visitAnyType(here.type(), [&]<class Element>(Element) {
    const auto* elements = reinterpret_cast<const Element*>(here.storage()->memory);
    for (const std::int64_t at : placesIn(here.layout())) values.push_back(decoded(elements[at]));
  });
  return values;
}

void Trial::expect(const Array& actual, const Numbers& expected, double roundings, double scale) const {
  expectClose("the result", read(actual), expected, actual.type(), roundings, scale);
}

void Trial::expectClose(const char* what, const Numbers& actual, const Numbers& expected, DType type,
                        double roundings, double scale) {
  if (actual.size() != expected.size())
    throw Error("{} has {} elements, not {}", what, actual.size(), expected.size());
  for (const Number& value : expected) {
    if (std::isfinite(std::abs(value))) scale = std::max(scale, std::abs(value));
  }
  const double tolerance =
      isWhole(type) ? 0 : roundings * (realType(type) == DType::float32 ? 0x1p-23 : 0x1p-52) * scale;
  for (std::size_t index = 0; index < actual.size(); ++index) {
    const Number wanted = tolerance == 0 ? narrowed(expected[index], type) : expected[index];
    if (!matches(actual[index].real(), wanted.real(), tolerance) ||
        !matches(actual[index].imag(), wanted.imag(), tolerance)) {
      throw Error("element {} of {} is {}, not {}", index, what, textOf(actual[index]), textOf(wanted));
    }
  }
}

void Trial::expectNothingElseChanged() const {
  for (const auto& [whole, values, writable] : watched_) {
    Numbers now = read(whole);
    for (const std::int64_t at : writable) now[at] = values[at];
    expectClose(writable.empty() ? "an input's storage" : "the storage around an output", now, values,
                whole.type(), 0);
  }
}

std::vector<DType> Suite::supported(const std::vector<DType>& types) const {
  std::vector<DType> found = types;
  std::erase_if(found, [this](DType type) { return !backend.supports(type); });
  return found;
}

std::vector<DType> Suite::fractionalTypes() const {
  return supported({DType::float32, DType::float64, DType::complex64, DType::complex128});
}

std::vector<DType> Suite::kernelTypes() const {
  std::vector<DType> types = supported({DType::boolean, DType::int32, DType::int64});
  std::ranges::copy(fractionalTypes(), std::back_inserter(types));
  return types;
}

void Suite::run(const std::string& what, DType type, const Shape& shape, View view,
                const std::function<void(Trial&)>& body) {
  if (++cases < first_) return;
  const std::string name = fmt::format("{} of {} {} {}", what, nameOf(view), shapeText(shape), nameOf(type));
  if (first_) fmt::print("case {} {}\n", cases, name);
  std::fflush(stdout);
  try {
    Trial trial(backend);
    body(trial);
    trial.expectNothingElseChanged();
    ++passed;
  } catch (const Error& error) {
    ++failed;
    fmt::print("  FAILED {}: {}\n", name, error.what());
    backend.finish();
  }
}

}  // namespace td::selftest
