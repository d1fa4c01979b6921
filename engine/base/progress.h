#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "engine/base/error.h"

namespace td {

/// What running work and its observers share. Safe from any thread.
class Monitor {
 public:
  void requestStop() { stopRequested_ = true; }
  /// Has each check ask `wantsStop` too, on whichever thread checks. Set it before the work starts.
  void consult(std::function<bool()> wantsStop) { wantsStop_ = std::move(wantsStop); }
  /// Throws Cancelled once a stop has been requested.
  void check();

  /// Never goes back, although parallel workers report out of order.
  void advanceTo(double fraction);
  double fraction() const { return fraction_; }

  void warn(Warning warning);
  Warnings warnings() const;

 private:
  std::atomic<bool> stopRequested_ = false;
  std::function<bool()> wantsStop_;
  std::atomic<double> fraction_ = 0;
  mutable std::mutex mutex_;
  Warnings warnings_;
};

/// The worker's side of a Monitor, covering one span of its 0 to 1. The default one is unobserved.
class Progress {
 public:
  Progress() = default;
  explicit Progress(Monitor& monitor) : monitor_(&monitor) {}

  /// Throws Cancelled once a stop has been requested.
  void check() const;
  /// Records how much of this span is done, and checks.
  void report(double fraction) const;
  void warn(Warning warning) const;
  void warn(Code code, std::string text, std::string parameter = {}) const {
    warn({code, std::move(text), std::move(parameter)});
  }
  Warnings warnings() const { return monitor_ ? monitor_->warnings() : Warnings(); }

  Progress part(double from, double to) const;
  /// For inner work that can be cancelled but whose caller does the reporting.
  Progress quiet() const { return part(0, 0); }

 private:
  Monitor* monitor_ = nullptr;
  double start_ = 0;
  double length_ = 1;
};

}  // namespace td
