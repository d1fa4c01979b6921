#include "engine/live/feed.h"

#include <algorithm>
#include <cmath>
#include <thread>

#include "engine/base/text.h"
#include "engine/live/pacer.h"
#include "engine/tensor/host_copy.h"

namespace td {
namespace {

Description withoutRows(Description data, int axis) {
  if (data.rank() > axis) data.axes[axis] = data.axes[axis].sliced(0, 0, 1);
  return data;
}

/// The seconds from one row to the next, on average.
double secondsPerRow(const Axis& time) {
  const double step = time.uneven && time.size > 1 ? (time.coordinate(time.size - 1) - time.coordinate(0)) /
                                                         static_cast<double>(time.size - 1)
                                                   : time.spacing;
  return std::abs(step) * time.unit.inSeconds().value_or(1);
}

/// One row, or several, with a column for each channel.
Array asRowsOf(const Description& whole, Array block) {
  const Shape row(whole.rank() - 1, whole.axes.back().size);
  if (block.shape() == row) block = block.withNewAxis(0);
  if (row.empty() && block.rank() == 2 && block.extent(1) == 1) block = block.selected(1, 0);
  if (block.rank() != whole.rank() || (!row.empty() && block.extent(1) != row[0]))
    throw InputError("a block has the shape (samples,{}), not {}",
                     row.empty() ? "" : fmt::format(" {}", row[0]), shapeText(block.shape()));
  if (block.type() != whole.type)
    throw InputError("the feed holds {}, not {}", nameOf(whole.type), nameOf(block.type()));
  return block;
}

}  // namespace

Warnings FeedStatus::warnings() const {
  Warnings all = remarks;
  if (dropped > 0)
    all.push_back(
        {Code::notFinite, fmt::format("it has lost {}, which are NaN", counted(dropped, "sample"))});
  for (const std::string& text : {problem, recordingProblem}) {
    if (!text.empty()) all.push_back({Code::file, text});
  }
  return all;
}

Feed::Feed(const Description& whole, Opener open) : open_(std::move(open)) {
  begin(whole);
}

void Feed::change(const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  work();
  const auto listener = listener_;
  lock.unlock();
  if (listener) listener();
}

void Feed::publish() {
  if (!std::exchange(isNews_, false)) return;
  FeedWindow window = next_;
  if (rows_) {
    // The present is 0, so a zoom, a cursor or a selection keeps its distance from it.
    Description data = window.whole.isOpaque ? Description::plain({0}, rows_->type()) : window.whole;
    data.axes[0].size = rows_->extent(0);
    data.axes[0].first = -rows_->extent(0);
    window.results = std::make_shared<const std::vector<Tensor>>(1, Tensor(*rows_, data));
    window.isFilling = rows_->extent(0) != window.whole.axes[0].size;
    window.duration = static_cast<double>(rows_->extent(0)) * data.axes[0].spacing;
  }
  window_ = std::make_shared<const FeedWindow>(std::move(window));
}

std::shared_ptr<const FeedWindow> Feed::window() {
  const std::scoped_lock lock(mutex_);
  if (status_.isRunning) publish();
  return window_;
}

FeedStatus Feed::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

bool Feed::isHearing() const {
  const std::scoped_lock lock(mutex_);
  return keepsTime_ && status_.isRunning;
}

void Feed::onNews(std::function<void()> listener) {
  const std::scoped_lock lock(mutex_);
  listener_ = std::move(listener);
}

void Feed::begin(const Description& whole) {
  const std::scoped_lock pushing(pushing_);
  buffer_.reset();
  const Array none = allocateOnHost(withExtent(whole.shape(), 0, 0), whole.type);
  change([&] {
    if (whole.shape() != next_.whole.shape() || whole.axes[0].spacing != next_.whole.axes[0].spacing)
      ++next_.layout;
    next_.whole = whole;
    rows_ = none;
    isNews_ = true;
    publish();
  });
}

void Feed::append(const Array& rows) {
  std::unique_lock lock(mutex_);
  const Description whole = next_.whole;
  const std::int64_t held = rows_ ? rows_->extent(0) : 0;
  lock.unlock();

  write(rows);
  const std::int64_t length = whole.axes[0].size;
  const std::int64_t added = std::min(rows.extent(0), length);
  const std::int64_t kept = std::min(held, length - added);
  if (!buffer_ || end_ + added > buffer_->extent(0)) {
    const MutableArray larger =
        allocateOnHost(withExtent(whole.shape(), 0, length + length / 2 + 1024), whole.type);
    if (buffer_) copyOnHost(buffer_->sliced(0, end_ - kept, kept), larger.sliced(0, 0, kept));
    buffer_ = larger;
    end_ = kept;
  }
  copyOnHost(rows.sliced(0, rows.extent(0) - added, added), buffer_->sliced(0, end_, added));
  end_ += added;
  const Array newest = buffer_->sliced(0, end_ - added - kept, added + kept);
  change([&] {
    rows_ = newest;
    next_.clock += static_cast<double>(rows.extent(0)) * whole.axes[0].spacing;
    isNews_ = true;
  });
}

void Feed::push(const Array& block, std::int64_t lost) {
  const std::scoped_lock pushing(pushing_);
  std::unique_lock lock(mutex_);
  const Description whole = next_.whole;
  lock.unlock();
  const Array rows = asRowsOf(whole, block);
  if (lost < 0) throw InputError(concerning("lost"), "cannot be negative");
  if (lost > 0) {
    if (kindOf(whole.type) != 'f' && !isComplex(whole.type))
      throw InputError(concerning("lost"), "{} has no NaN to mark them; give the feed a floating dtype",
                       nameOf(whole.type));
    append(packedCopy(arrayOf({std::nan("")}), whole.type).broadcastTo(withExtent(whole.shape(), 0, lost)));
    countLost(lost);
  }
  if (rows.extent(0) > 0) append(rows);
}

void Feed::countLost(std::int64_t rows) {
  change([&] { status_.dropped += rows; });
}

void Feed::show(const Tensor& window, int axis, std::int64_t length, const Array& fresh, Warnings remarks) {
  const std::scoped_lock pushing(pushing_);
  Description data = window.description();
  const double step = secondsPerRow(data.axes[axis]);
  const std::int64_t held = std::exchange(data.axes[axis].size, length);
  change([&] {
    const Description& before = next_.whole;
    if (before.isOpaque || axis != axis_ || before.type != data.type ||
        before.axes[axis].unit != data.axes[axis].unit ||
        withoutRows(before, axis).shape() != withoutRows(data, axis).shape()) {
      ++next_.layout;
      if (std::exchange(recorder_, nullptr))
        status_.recordingProblem = "the recording has ended, since the columns changed";
      status_.recording.clear();
    }
    next_ = {std::make_shared<const std::vector<Tensor>>(1, window),
             data,
             next_.layout,
             next_.clock + step * static_cast<double>(fresh.extent(0)),
             step * static_cast<double>(held),
             held < length};
    axis_ = axis;
    rows_.reset();
    status_.remarks = std::move(remarks);
    isNews_ = true;
  });
  write(fresh);
}

/// On the source's own thread and without a buffer, so that a kill takes nothing with it.
void Feed::write(const Array& rows) {
  std::unique_lock lock(mutex_);
  const auto recorder = recorder_;
  lock.unlock();
  if (!recorder || rows.size() == 0) return;
  const std::optional<Error> failure = refusalOf([&] { (*recorder)(rows); });
  change([&] {
    if (recorder_ != recorder) return;
    if (!failure) return void(status_.recorded += rows.extent(0));
    status_.recordingProblem = fmt::format("the recording to {} has ended: {}",
                                           std::exchange(status_.recording, {}), failure->what());
    recorder_ = nullptr;
  });
}

void Feed::record(const std::filesystem::path& path) {
  if (!path.empty() && open_ && status().listeningTo.empty()) resume();
  catchUp();
  const std::scoped_lock pushing(pushing_);
  std::shared_ptr<FileFormat::Append> recorder;
  if (!path.empty()) {
    std::unique_lock lock(mutex_);
    Description data = next_.whole;
    const int axis = axis_;
    lock.unlock();
    if (data.isOpaque) throw InputError("it holds no samples yet");
    std::rotate(data.axes.begin(), data.axes.begin() + axis, data.axes.begin() + axis + 1);
    const Axis& time = data.axes[0];
    data.axes[0] = {.name = time.name, .size = 0, .unit = time.unit, .spacing = time.samplingInterval()};
    recorder = std::make_shared<FileFormat::Append>(recordFile(path, data));
  }
  change([&] {
    recorder_.swap(recorder);
    status_.recording = path.empty() ? "" : std::filesystem::absolute(path).string();
    status_.recordingProblem.clear();
    if (recorder_) status_.recorded = 0;
  });
}

void Feed::resume() {
  const std::scoped_lock polling(polling_);
  try {
    if (open_ && !inlet_) {
      std::unique_ptr<Inlet> inlet = open_(*this);
      inlet->poll(*this);
      inlet_ = std::move(inlet);
    }
  } catch (const Error& error) {
    change([&] { status_.problem = error.what(); });
    throw;
  }
  change([&] {
    status_.isRunning = true;
    status_.listeningTo = inlet_ ? inlet_->soundDevice() : "";
    status_.problem.clear();
    keepsTime_ = inlet_ && inlet_->keepsTime();
  });
  if (!inlet_ || std::exchange(hasThread_, true)) return;
  startLiveThread([self = shared_from_this()] {
    for (std::unique_lock lock(self->polling_);; lock.lock()) {
      const auto pause = self->poll();
      if (!pause) return void(self->hasThread_ = false);
      lock.unlock();
      std::this_thread::sleep_for(*pause);
    }
  });
}

void Feed::pause() {
  change([&] {
    if (std::exchange(status_.isRunning, false)) publish();
  });
}

void Feed::close() {
  std::shared_ptr<FileFormat::Append> recorder;
  change([&] {
    recorder_.swap(recorder);
    status_.recording.clear();
  });
  pause();
}

std::optional<std::chrono::milliseconds> Feed::poll() {
  if (!inlet_) return std::nullopt;
  std::optional<std::chrono::milliseconds> next;
  std::optional<Error> failure;
  if (const FeedStatus now = status(); now.isRunning || !now.recording.empty())
    failure = refusalOf([&] { next = inlet_->poll(*this); });
  if (next) return next;
  inlet_ = nullptr;
  change([&] {
    status_.listeningTo.clear();
    if (!failure) return;
    status_.problem = failure->what();
    if (recorder_)
      status_.recordingProblem = fmt::format("the recording to {} has ended with it", status_.recording);
  });
  if (failure) close();
  return std::nullopt;
}

void Feed::catchUp() {
  const std::scoped_lock polling(polling_);
  poll();
}

}  // namespace td
