#pragma once

#include <cuda_fp16.h>

#include <cstring>

#include "plugins/cuda/kernels/elements.h"

namespace td::cuda {

template <class Element>
TD_ANYWHERE void apply(const Fill& kernel, std::int64_t index) {
  Element value;
  memcpy(&value, kernel.bits, sizeof value);
  store(kernel.output, kernel.walk(index).of[0], value);
}

template <class Element>
TD_ANYWHERE void apply(const Move& kernel, std::int64_t index) {
  const auto at = kernel.walk(index);
  store(kernel.output, at.of[0], load<Element>(kernel.input, at.of[1]));
}

template <class Element>
TD_ANYWHERE void apply(const Select& kernel, std::int64_t index) {
  const auto at = kernel.walk(index);
  store(kernel.output, at.of[0],
        load<bool>(kernel.condition, at.of[1]) ? load<Element>(kernel.ifTrue, at.of[2])
                                               : load<Element>(kernel.ifFalse, at.of[3]));
}

template <class Element>
TD_ANYWHERE void apply(const Take& kernel, std::int64_t index) {
  const auto at = kernel.walk(index);
  const auto wanted = load<std::int64_t>(kernel.indices, at.of[2]);
  store(kernel.output, at.of[0], load<Element>(kernel.starts, at.of[1] + wanted * kernel.stride));
}

template <class Element>
TD_ANYWHERE void apply(const Locate& kernel, std::int64_t index) {
  const auto at = kernel.walk(index);
  store<const void*>(kernel.output, at.of[0], static_cast<const Element*>(kernel.input) + at.of[1]);
}

template <class To, class From>
TD_ANYWHERE To converted(From value) {
  if constexpr (hasTwoParts<From> && hasTwoParts<To>) {
    return To(static_cast<PartOf<To>>(value.real()), static_cast<PartOf<To>>(value.imag()));
  } else if constexpr (hasTwoParts<From>) {
    return static_cast<To>(value.real());  // The backend refuses this before it launches.
  } else {
    return To(static_cast<PartOf<To>>(value));
  }
}

template <class To>
TD_ANYWHERE To loadAs(ElementType type, const void* start, std::int64_t place) {
  switch (type.kind + 256 * type.size) {
    case 'i' + 256 * 1: return converted<To>(load<std::int8_t>(start, place));
    case 'i' + 256 * 2: return converted<To>(load<std::int16_t>(start, place));
    case 'i' + 256 * 4: return converted<To>(load<std::int32_t>(start, place));
    case 'i' + 256 * 8: return converted<To>(load<std::int64_t>(start, place));
    case 'u' + 256 * 1: return converted<To>(load<std::uint8_t>(start, place));
    case 'u' + 256 * 2: return converted<To>(load<std::uint16_t>(start, place));
    case 'u' + 256 * 4: return converted<To>(load<std::uint32_t>(start, place));
    case 'u' + 256 * 8: return converted<To>(load<std::uint64_t>(start, place));
    case 'f' + 256 * 2: return converted<To>(__half2float(load<__half>(start, place)));
    case 'f' + 256 * 4: return converted<To>(load<float>(start, place));
    case 'f' + 256 * 8: return converted<To>(load<double>(start, place));
    case 'c' + 256 * 8: return converted<To>(load<math::complex<float>>(start, place));
    case 'c' + 256 * 16: return converted<To>(load<math::complex<double>>(start, place));
    default: return converted<To>(load<bool>(start, place));
  }
}

template <class Element>
TD_ANYWHERE void apply(const Convert& kernel, std::int64_t index) {
  const auto at = kernel.walk(index);
  store(kernel.output, at.of[0], loadAs<Element>(kernel.inputType, kernel.input, at.of[1]));
}

}  // namespace td::cuda
