#pragma once

#include <QObject>

#include "engine/jobs/job.h"
#include "ui/plots/picture.h"

namespace td {

/// Turns the newest wish for a plot into a frame, off the GUI thread. One job runs at a time, and a short one
/// is left to finish, so that a stream of wishes still gives a stream of frames.
class FrameProducer : public QObject {
  Q_OBJECT

 public:
  struct Wish {
    Results results;
    int output;
    Results marks;
    ViewPlan plan;  ///< Its ranges and title play no part.
    Viewport viewport;
  };

  ~FrameProducer() override;

  /// Call it on every tick. It delivers a finished frame, and starts on `wish` if that differs from the last.
  void request(Wish wish);
  bool isBusy() const { return job_ != nullptr; }
  /// Whether the current job has run for long enough that the user should be told.
  bool isSlow() const;

 Q_SIGNALS:
  void produced(const td::Frame& frame);
  void failed(const QString& message);

 private:
  struct Product {
    std::shared_ptr<const Picture> picture;
    Frame frame;
  };

  std::optional<Wish> started_;
  std::shared_ptr<const Picture> picture_;
  std::shared_ptr<Job> job_;
  std::shared_ptr<Product> product_;
};

}  // namespace td
