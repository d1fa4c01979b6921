// What live data cost in the real window. It needs a display: see docs/performance.md.
#include <QElapsedTimer>
#include <QEventLoop>
#include <QTimer>
#include <ctime>
#include <fstream>
#include <thread>

#include "tests/support/window_driver.h"
#include "ui/window/actions/example.h"

using namespace td;
using namespace td::test;

namespace {

using LiveClock = std::chrono::steady_clock;

double residentMebibytes() {
  double all = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident / 256;
}

void letRun(double seconds) {
  QEventLoop loop;
  QTimer::singleShot(static_cast<int>(1000 * seconds), Qt::PreciseTimer, &loop, &QEventLoop::quit);
  loop.exec();
}

/// A feed with its plots, which is pushed noise every 10 ms. Now and then the noise is far louder.
class LiveStage : public QObject {
 public:
  LiveStage(double rate, int channels, double seconds, DType type,
            const std::vector<const char*>& operations) {
    Workspace& workspace = *driver_.workspace;
    const StepId id = workspace.addLive(
        "feed", feedKindNamed("feed"),
        {{"fs", rate}, {"channels", channels}, {"seconds", seconds}, {"dtype", std::string(nameOf(type))}});
    if (operations.size() > 1) workspace.plot({{id}, {}});
    for (const char* name : operations) workspace.addAndPlot(stepOn(id, name, {{"nperseg", 1024}}));
    const auto rows = static_cast<std::int64_t>(rate / 100);
    const Tensor noise = compute("random", {}, {{"shape", Value::List{rows, channels}}});
    pusher_ = std::jthread([this, feed = workspace.feedOf(id), block = packedCopy(noise.array(), type),
                            loud = packedCopy(compute("multiply", {noise, tensorOf({1e3})}).array(), type)](
                               const std::stop_token& stop) {
      for (auto next = LiveClock::now(); !stop.stop_requested();
           std::this_thread::sleep_until(next += std::chrono::milliseconds(10))) {
        lateness_ = std::chrono::duration<double>(LiveClock::now() - next).count();
        const bool isLoud = bang_.exchange(false);
        // The first sample of a block is as old as the block is long.
        if (isLoud) banged_ = LiveClock::now() - std::chrono::milliseconds(10);
        feed->push(isLoud ? loud : block);
      }
    });
    letRun(seconds + 1);
    for (const PlotPanel* panel : driver_.panels()) {
      connect(&canvasOf(panel), &Canvas::drawn, this,
              [this, panel] { plots_[plotWidgetOf(panel)].isFresh = true; });
      plots_[plotWidgetOf(panel)] = {&canvasOf(panel)};
      plotWidgetOf(panel)->installEventFilter(this);
    }
  }

  void measure(const std::string& title, double seconds) {
    for (auto& [widget, plot] : plots_) plot.frames = 0;
    const std::clock_t start = std::clock();
    letRun(seconds);
    const double cores = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / seconds;
    int fewest = std::numeric_limits<int>::max();
    for (const auto& [widget, plot] : plots_) fewest = std::min(fewest, plot.frames);
    fmt::print("{}: {:.1f} frames/s, {:.2f} cores, source {:.0f} ms late, {:.0f} MiB\n", title,
               fewest / seconds, cores, 1e3 * lateness_, residentMebibytes());
    std::fflush(stdout);
  }

  /// Until the last of the plots has been painted with the loud block, in milliseconds.
  double delay() {
    for (auto& [widget, plot] : plots_) plot.quiet = topOf(plot);
    bang_ = true;
    while (std::ranges::any_of(plots_, [](const auto& each) { return each.second.quiet.has_value(); }))
      QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    return std::chrono::duration<double, std::milli>(LiveClock::now() - banged_.load()).count();
  }

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override {
    Plot& plot = plots_.at(watched);
    if (event->type() != QEvent::Paint || !std::exchange(plot.isFresh, false)) return false;
    // A new size draws the same window again.
    const Frame& frame = plot.canvas->frame().value_or(Frame{});
    const bool isSame = std::exchange(plot.columns, frame.columns) != frame.columns;
    plot.frames += isSame ? 0 : 1;
    if (plot.quiet && topOf(plot) > *plot.quiet + 5) plot.quiet.reset();
    return false;
  }

 private:
  struct Plot {
    const Canvas* canvas = nullptr;
    bool isFresh = false;
    int frames = 0;
    int columns = 0;
    std::optional<double> quiet = {};
  };

  static double topOf(const Plot& plot) {
    const std::optional<Frame>& frame = plot.canvas->frame();
    return frame ? frame->colours.value_or(frame->y).range.high : 0;
  }

  std::map<const QObject*, Plot> plots_;
  WindowDriver driver_;
  std::atomic<bool> bang_ = false;
  std::atomic<double> lateness_ = 0;
  std::atomic<LiveClock::time_point> banged_;
  std::jthread pusher_;
};

class LiveBenchmark : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void channels() {
    for (const double seconds : {1.0, 2.0, 10.0}) {
      LiveStage stage(48000, 8, seconds, DType::float32, {"welch", "spectrogram"});
      stage.measure(fmt::format("8 channels at 48 kHz, {} s", seconds), 4);
      Values delays(seconds > 1 ? 1 : 7);
      for (double& delay : delays) {
        delay = stage.delay();
        if (delays.size() > 1) letRun(seconds + 0.31);
      }
      std::ranges::sort(delays);
      fmt::print("  from sample to pixel: median {:.0f} ms, worst {:.0f} ms of {}\n",
                 delays[delays.size() / 2], delays.back(), delays.size());
    }
  }

  void radio() {
    LiveStage(1e7, 1, 0.5, DType::complex64, {"spectrogram"})
        .measure("10 million complex samples a second, 0.5 s", 4);
  }

  void tenMinutes() {
    LiveStage stage(48000, 8, 1, DType::float32, {"welch", "spectrogram"});
    for (int minute = 1; minute <= 10; ++minute) stage.measure(fmt::format("Minute {}", minute), 60);
  }
};

}  // namespace

const Suite liveBenchmark("live_benchmark", create<LiveBenchmark>);

#include "live.moc"
