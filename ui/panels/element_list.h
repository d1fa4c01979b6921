#pragma once

#include <QListWidget>

#include "engine/tensor/tensor.h"

namespace td {

/// The samples of a `drop`, with a tick for each that is kept.
class ElementList : public QListWidget {
  Q_OBJECT

 public:
  ElementList();

  /// It hides where there are too many to tick. `kept` is what the step makes of `input`.
  void present(const Description& input, const Description& kept, const Value::Map& selection);

 Q_SIGNALS:
  void chosen(const td::Value& selection);

 private:
  void report();

  Axis axis_;
  std::string key_;
  Value::Map selection_;
};

}  // namespace td
