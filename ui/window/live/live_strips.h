#pragma once

#include "ui/window/live/live_actions.h"

class QAction;

namespace td {

class Strip;

/// The state of each live step, which is always in sight while a microphone is on.
class LiveStrips : public QWidget {
 public:
  LiveStrips(Session& session, LiveActions& actions);

 private:
  struct Row {
    Strip* strip;
    QAction* pause;
    QAction* record;
  };
  Row addRow(StepId id);
  void follow();

  Session& session_;
  LiveActions& actions_;
  std::map<StepId, Row> rows_;
};

}  // namespace td
