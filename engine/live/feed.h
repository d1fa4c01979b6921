#pragma once

#include <chrono>
#include <mutex>
#include <optional>

#include "engine/io/file_format.h"
#include "engine/tensor/snapshots.h"

namespace td {

/// What a feed holds at one moment. It never changes.
struct FeedWindow {
  Results results;
  Description whole;  ///< As it will be when it is full, for steps to be checked against.
  int layout = 0;     ///< Changes when `whole` does, in more than its length and coordinates.
  double clock = 0;   ///< Seconds of samples so far, or rows where there is no time.
  double duration = 0;
  bool isFilling = true;
};

struct FeedStatus {
  bool isRunning = false;
  std::string listeningTo = {};  ///< The sound device, for as long as it is open.
  std::string problem = {};      ///< Why it stopped by itself.
  std::int64_t dropped = 0;
  std::string recording = {};  ///< Its path.
  std::int64_t recorded = 0;
  std::string recordingProblem = {};
  Warnings remarks = {};

  /// All that is amiss.
  Warnings warnings() const;
};

class Feed;

/// Where the samples of a feed come from, while it is open.
class Inlet {
 public:
  virtual ~Inlet() = default;
  /// Gives the feed what is new, and says when to ask again. An Error stops the feed.
  virtual std::chrono::milliseconds poll(Feed& feed) = 0;
  virtual std::string soundDevice() const { return {}; }
  virtual bool keepsTime() const { return true; }
};

/// A live source. It starts paused, and is safe from any thread. Nobody who reads its windows can hold it up.
class Feed : public std::enable_shared_from_this<Feed> {
 public:
  /// Empty for a feed that is pushed to.
  using Opener = std::function<std::unique_ptr<Inlet>(Feed&)>;
  Feed(const Description& whole, Opener open);

  /// Throws if the source cannot be opened, which is then its problem too.
  void resume();
  /// Holds the window. The source closes, unless it is being recorded; what is pushed meanwhile is kept.
  void pause();
  /// Writes all samples from now on. An empty path ends that. Throws FileError.
  void record(const std::filesystem::path& path);
  /// Pauses and ends any recording. It does not wait.
  void close();
  /// Takes what the source has by now, or closes it if that is due.
  void catchUp();

  /// Adds rows, after so many `lost` ones, which are NaN. Throws InputError.
  void push(const Array& block, std::int64_t lost = 0);

  std::shared_ptr<const FeedWindow> window();
  FeedStatus status() const;
  /// Whether more samples are sure to come in a moment.
  bool isHearing() const;
  /// It is called on any thread when the window or the status may be new, and must only pass the word on.
  void onNews(std::function<void()> listener);

  // For inlets.
  /// Forgets the samples, since the next will not follow on from them.
  void begin(const Description& whole);
  void countLost(std::int64_t rows);
  /// In place of `push`: the window, which is full at `length` along `axis`, and the rows that are new.
  void show(const Tensor& window, int axis, std::int64_t length, const Array& fresh, Warnings remarks);

 private:
  std::optional<std::chrono::milliseconds> poll();
  void append(const Array& rows);
  void write(const Array& rows);
  /// Changes what `mutex_` guards, and tells of it.
  void change(const std::function<void()>& work);
  void publish();

  const Opener open_;

  std::mutex polling_;  ///< Taken before the other two.
  std::unique_ptr<Inlet> inlet_;
  bool hasThread_ = false;

  /// Rows are only ever added behind those that windows show. A full buffer is left to them, and a new one
  /// begun.
  std::mutex pushing_;
  std::optional<MutableArray> buffer_;
  std::int64_t end_ = 0;

  mutable std::mutex mutex_;
  FeedStatus status_;
  std::shared_ptr<FileFormat::Append> recorder_;
  std::function<void()> listener_;
  FeedWindow next_;  ///< Without results, where `rows_` are to give them.
  int axis_ = 0;
  std::optional<Array> rows_;
  bool isNews_ = true;
  bool keepsTime_ = false;
  std::shared_ptr<const FeedWindow> window_;
};

}  // namespace td
