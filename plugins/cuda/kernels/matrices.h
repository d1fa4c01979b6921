#pragma once

#include "plugins/cuda/kernels/elements.h"

namespace td::cuda {

template <class Element>
TD_ANYWHERE void apply(const Product& kernel, std::int64_t index) {
  const auto at = kernel.walk(index);
  Wrapped<Element> total{};
  for (std::int64_t inner = 0; inner < kernel.depth; ++inner) {
    const Wrapped<Element> left = load<Element>(kernel.left, at.of[1] + inner * kernel.leftStride);
    const Wrapped<Element> right = load<Element>(kernel.right, at.of[2] + inner * kernel.rightStride);
    total = inner == 0 ? left * right : total + left * right;
  }
  store(kernel.output, at.of[0], static_cast<Element>(total));
}

template <class Element>
TD_ANYWHERE void apply(const Mirror& kernel, std::int64_t index) {
  const std::int64_t row = index % kernel.side;
  const std::int64_t column = index / kernel.side % kernel.side;
  const std::int64_t mirrored = index + (row - column) * (kernel.side - 1);
  const auto value = load<Element>(kernel.input, row > column ? mirrored : index);
  store(kernel.output, index,
        row == column ? Element(math::real(value)) : (row > column ? value : conjugated(value)));
}

template <class Element>
TD_ANYWHERE void apply(const FormR& kernel, std::int64_t index) {
  const Reflectors& from = kernel.from;
  const std::int64_t column = index % from.columns;
  const std::int64_t row = index / from.columns % from.shorter;
  const std::int64_t entry = index / from.columns / from.shorter;
  store(kernel.output, index,
        column < row ? Element()
                     : load<Element>(from.matrices, (entry * from.columns + column) * from.rows + row));
}

/// Q is the product of the reflections I − τ·v·vᴴ, each v with a 1 on the diagonal and its rest below.
template <class Element>
TD_ANYWHERE void apply(const FormQ& kernel, std::int64_t index) {
  const Reflectors& from = kernel.from;
  const std::int64_t entry = index / from.shorter;
  const std::int64_t column = index % from.shorter;
  const std::int64_t top = entry * from.rows * from.shorter + column;
  for (std::int64_t row = 0; row < from.rows; ++row)
    store(kernel.output, top + row * from.shorter, Element(row == column ? 1 : 0));
  for (std::int64_t step = column; step >= 0; --step) {
    const std::int64_t start = (entry * from.columns + step) * from.rows;
    auto share = load<Element>(kernel.output, top + step * from.shorter);
    for (std::int64_t row = step + 1; row < from.rows; ++row)
      share += conjugated(load<Element>(from.matrices, start + row)) *
               load<Element>(kernel.output, top + row * from.shorter);
    share *= load<Element>(from.scales, entry * from.shorter + step);
    for (std::int64_t row = step; row < from.rows; ++row) {
      const std::int64_t place = top + row * from.shorter;
      const Element change = row == step ? share : share * load<Element>(from.matrices, start + row);
      store(kernel.output, place, load<Element>(kernel.output, place) - change);
    }
  }
}

/// A conjugate pair shares two columns: the real and the imaginary part of the vector of its first value,
/// whose imaginary part is the positive one.
template <class Real>
TD_ANYWHERE void apply(const PairVectors& kernel, std::int64_t index) {
  using Complex = math::complex<Real>;
  const std::int64_t side = kernel.side;
  const std::int64_t vector = index / side / side * side + index % side;
  const std::int64_t place = vector * side + index / side % side;
  const Real turn = load<Complex>(kernel.values, vector).imag();
  const auto own = load<Real>(kernel.vectors, place);
  Complex element(own, 0);
  if (turn > 0) element = {own, load<Real>(kernel.vectors, place + side)};
  if (turn < 0) element = {load<Real>(kernel.vectors, place - side), -own};
  store(kernel.output, index, element);
}

}  // namespace td::cuda
