#pragma once

#include "ui/plots/frame.h"

namespace td {

/// A view's data, prepared once so that any part of it can be reduced to pixels. Making one and reducing it
/// both belong on a worker thread.
class Picture {
 public:
  virtual ~Picture() = default;
  virtual Frame reduce(const Viewport& viewport, const Progress& progress) const = 0;
};

std::shared_ptr<const Picture> makeLinePicture(const Tensor& data, const Results& marks, const ViewPlan& plan,
                                               const Progress& progress);
std::shared_ptr<const Picture> makeImagePicture(const Tensor& data, const ViewPlan& plan,
                                                const Progress& progress);

/// `marks` is null, or has as its first output the coordinates to mark, in place of one axis of `data`.
inline std::shared_ptr<const Picture> makePicture(const Tensor& data, const Results& marks,
                                                  const ViewPlan& plan, const Progress& progress) {
  return plan.image ? makeImagePicture(data, plan, progress) : makeLinePicture(data, marks, plan, progress);
}

}  // namespace td
