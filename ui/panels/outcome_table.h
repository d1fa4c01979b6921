#pragma once

#include <QWidget>

#include "engine/views/texts.h"
#include "engine/workspace/evaluator.h"

class QGridLayout;

namespace td {

/// What a step gives: its few numbers, and then the facts of one of its outputs.
class OutcomeTable : public QWidget {
  Q_OBJECT

 public:
  OutcomeTable();

  void present(const Step& step, const StepStatus& status, int output, const Results& results);
  const Facts& rows() const { return rows_; }

 private:
  QGridLayout* grid_;
  Facts rows_;
};

}  // namespace td
