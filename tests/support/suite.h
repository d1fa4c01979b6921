// The window's tests are one program, since most of each one's build would go to the same headers.
#pragma once

#include <QObject>

namespace td::test {

/// A constant of this type lets `test_ui NAME [ARGUMENTS]` run a class of tests.
struct Suite {
  Suite(const char* name, QObject* (*create)());
};

template <class Tests>
QObject* create() {
  return new Tests;
}

}  // namespace td::test
