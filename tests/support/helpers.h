#pragma once

#include <QTest>
#include <functional>

#include "engine/device/device.h"
#include "engine/tensor/host_copy.h"
#include "engine/tensor/tensor.h"

namespace td::test {

using Values = std::vector<double>;

inline Tensor tensorOf(const Values& values, DType type = DType::float64) {
  return Tensor(packedCopy(arrayOf(values), type));
}

inline Values valuesIn(const Tensor& tensor) {
  return valuesOf(onHost(tensor.array()));
}

/// The message of the `Expected` that `work` throws.
template <class Expected>
QString errorFrom(const std::function<void()>& work) {
  try {
    work();
  } catch (const Expected& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace td::test

#define VERIFY_CONTAINS(text, part)                      \
  do {                                                   \
    const QString actual = (text);                       \
    QVERIFY2(actual.contains(part), qPrintable(actual)); \
  } while (false)
