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

/// Handles events until the condition holds. The limit only ends a test that hangs: Qt's own five seconds are
/// too few for a busy machine. TD_PATIENCE sets it, in seconds. After a failure, nothing more is waited for.
inline bool eventually(const std::function<bool()>& condition) {
  const int limit = 1000 * qEnvironmentVariable("TD_PATIENCE", "120").toInt();
  return QTest::qWaitFor([&] { return condition() || QTest::currentTestFailed(); }, limit) &&
         !QTest::currentTestFailed();
}

}  // namespace td::test

#define WAIT_OR_SAY(condition, message) \
  QVERIFY2(td::test::eventually([&] { return static_cast<bool>(condition); }), message)
#define WAIT_UNTIL(condition) WAIT_OR_SAY(condition, #condition)
#define WAIT_UNTIL_EQUAL(actual, expected)                                                         \
  do {                                                                                             \
    if (!td::test::eventually([&] { return (actual) == (expected); })) QCOMPARE(actual, expected); \
  } while (false)

#define VERIFY_CONTAINS(text, part)                      \
  do {                                                   \
    const QString actual = (text);                       \
    QVERIFY2(actual.contains(part), qPrintable(actual)); \
  } while (false)
