#pragma once

#include <QObject>

#include "ui/common/errand.h"
#include "ui/plots/picture.h"

namespace td {

/// Turns the newest wish for a plot into a frame, off the GUI thread. A short job is left to finish, so that
/// a stream of wishes still gives a stream of frames. Large data are sampled at first, and surveyed
/// meanwhile. What a step has pooled is computed again for the range in view.
class FrameProducer : public QObject {
  Q_OBJECT

 public:
  struct Source {
    std::string name;
    Results results;
    int output;
    bool operator==(const Source&) const = default;
  };
  struct Wish {
    std::vector<Source> sources;  ///< The view's own, and then its overlays.
    Results marks;
    ViewPlan plan;
    QSize pixels;
  };

  /// Does nothing unless `wish` differs from the last.
  void request(Wish wish);
  /// Has `errand` read the sample at a point of the last frame. `shown` gives the ranges on the screen.
  void probe(Errand& errand, QPointF point, const Framing& shown,
             const std::function<void(const std::optional<Reading>&)>& then) const;

  bool isReducing() const { return reducing_.isBusy(); }
  /// Whether the current frame has taken long enough that the user should be told.
  bool isSlow() const { return reducing_.elapsed() > 0.3; }
  /// How far the survey is, while there is one.
  std::optional<double> surveyed() const;
  /// The same for the range in view.
  std::optional<double> sharpened() const;

 Q_SIGNALS:
  void produced(const td::Frame& frame);
  void failed(const QString& message);

 private:
  /// A range of pooled data, in more detail.
  struct Sharper {
    Range range;
    double widest;  ///< A view that is narrower than this wants still more.
    std::shared_ptr<Picture> picture;
  };

  std::optional<Range> pooledInView() const;
  /// Null unless it covers the view.
  std::shared_ptr<Picture> sharperPicture() const;
  void sharpen();
  void startReducing();
  void deliver(const std::shared_ptr<Picture>& picture, std::int64_t generation, const Frame& frame);

  std::optional<Wish> wish_;  ///< Its plan's framing and title play no part in the picture.
  Viewport viewport_{};
  bool outdated_ = false;
  std::int64_t generation_ = 0;  ///< Counts the wishes that needed a new picture.
  std::shared_ptr<Picture> picture_;
  Errand reducing_;
  Errand surveying_;
  std::optional<Sharper> sharper_;
  std::optional<Range> sharpenedFor_;
  Errand sharpening_;
};

}  // namespace td
