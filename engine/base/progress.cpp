#include "engine/base/progress.h"

#include "engine/base/error.h"

namespace td {

void Monitor::advanceTo(double fraction) {
  double known = fraction_;
  while (fraction > known && !fraction_.compare_exchange_weak(known, fraction)) {
  }
}

void Monitor::check() {
  if (wantsStop_ && !stopRequested_ && wantsStop_()) requestStop();
  if (stopRequested_) throw Cancelled();
}

void Monitor::warn(Warning warning) {
  const std::scoped_lock lock(mutex_);
  warnings_.push_back(std::move(warning));
}

Warnings Monitor::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

void Progress::check() const {
  if (monitor_) monitor_->check();
}

void Progress::report(double fraction) const {
  if (monitor_) monitor_->advanceTo(start_ + length_ * fraction);
  check();
}

void Progress::warn(Warning warning) const {
  if (monitor_) monitor_->warn(std::move(warning));
}

Progress Progress::part(double from, double to) const {
  Progress inner = *this;
  inner.start_ = start_ + length_ * from;
  inner.length_ = length_ * (to - from);
  return inner;
}

}  // namespace td
