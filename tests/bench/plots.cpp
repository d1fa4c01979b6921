// How fast the real window draws, beside QCustomPlot on its own. It needs a display: see docs/performance.md.
#include <qcustomplot.h>

#include <iostream>
#include <random>

#include "engine/base/parallel.h"
#include "engine/io/file_format.h"
#include "engine/jobs/job_queue.h"
#include "engine/runtime/runtime.h"
#include "tests/support/window_driver.h"
#include "ui/plots/plot_grid.h"

using namespace td;
using namespace td::test;

namespace {

constexpr QSize plotSize(1400, 800);

Tensor noise(const Shape& shape) {
  const MutableArray array = allocateOnHost(shape, DType::float32);
  constexpr std::int64_t perTask = 1 << 20;
  parallelFor(divideRoundingUp(array.size(), perTask), [&](std::int64_t task) {
    std::mt19937 random(task);
    std::normal_distribution<float> normal;
    std::generate(array.data<float>() + task * perTask,
                  array.data<float>() + std::min((task + 1) * perTask, array.size()),
                  [&] { return normal(random); });
  });
  return Tensor(array);
}

double secondsFor(const std::function<void()>& work) {
  QElapsedTimer timer;
  timer.start();
  work();
  return static_cast<double>(timer.nsecsElapsed()) * 1e-9;
}

void runUntil(const std::function<bool()>& done) {
  while (!done()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

void report(const std::string& name, double value, const char* unit) {
  std::cout << fmt::format("{:<62}{:9.1f} {}", name, value, unit)
            << std::endl;  // NOLINT(performance-avoid-endl)
}

/// One plot in a window of its own, which counts the frames that reach the screen.
class Stage : public QObject {
 public:
  /// With a `band`, what is plotted is the step after that filter.
  explicit Stage(Step step, const Arguments& band = {}) {
    grid_.resize(plotSize + QSize(6, 34));
    grid_.show();
    std::ignore = QTest::qWaitForWindowExposed(&grid_);
    firstPicture = secondsFor([&] {
      if (step.isFile()) step = fileStep(step.arguments, {});
      session_.edit([&](Workspace& workspace) {
        if (!band.empty())
          step = {.name = {},
                  .operation = &operationNamed("filter"),
                  .inputs = {{workspace.add(step)}},
                  .arguments = band};
        workspace.addAndPlot(step);
      });
      canvas_ = grid_.findChild<Canvas*>();
      connect(canvas_, &Canvas::drawn, this, [this] { fresh_ = true; });
      canvas_->surface()->installEventFilter(this);
      runUntil([&] { return frames_ > 0; });
    });
    exactPicture = firstPicture +
                   secondsFor([&] { runUntil([&] { return !canvas_->frame().value_or(Frame{}).sampled; }); });
    QTest::qWait(300);
  }

  /// Counts the new frames that are painted while a hand moves without rest. It moves 250 times a second.
  double framesPerSecond(int count, const std::function<void(int)>& move) {
    int moves = 0;
    const int before = frames_;
    QTimer hand;
    connect(&hand, &QTimer::timeout, this, [&] { move(moves++); });
    hand.setTimerType(Qt::PreciseTimer);
    hand.start(4);
    const double seconds = secondsFor([&] { runUntil([&] { return moves >= count; }); });
    return (frames_ - before) / seconds;
  }

  /// In by the wheel until single samples show, and out again.
  double zooming(int notches) {
    return framesPerSecond(2 * notches * 15, [&](int move) {
      const QPointF centre = QRectF(canvas_->surface()->rect()).center();
      QWheelEvent wheel(centre, centre, {}, {0, move < notches * 15 ? 8 : -8}, {}, {}, Qt::NoScrollPhase,
                        false);
      QApplication::sendEvent(canvas_->surface(), &wheel);
    });
  }

  double panning() {
    QTest::keyClick(canvas_->surface(), Qt::Key_Plus);
    const QPoint centre = canvas_->surface()->rect().center();
    QTest::mousePress(canvas_->surface(), Qt::LeftButton, {}, centre);
    const double rate = framesPerSecond(600, [&](int move) {
      QMouseEvent drag(QEvent::MouseMove, centre + QPoint(move + 5, 0), QPointF(), Qt::NoButton,
                       Qt::LeftButton, {});
      QApplication::sendEvent(canvas_->surface(), &drag);
    });
    QTest::mouseRelease(canvas_->surface(), Qt::LeftButton, {}, centre);
    return rate;
  }

  double stepping() {
    auto* slider = grid_.findChild<QSlider*>();
    return framesPerSecond(300, [&](int move) { slider->setValue(move % (slider->maximum() + 1)); });
  }

  double firstPicture = 0;
  double exactPicture = 0;

 protected:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() == QEvent::Paint && std::exchange(fresh_, false)) ++frames_;
    return false;
  }

 private:
  Session session_{std::make_shared<Workspace>(), nullptr};
  PlotGrid grid_{session_};
  Canvas* canvas_ = nullptr;
  bool fresh_ = false;
  int frames_ = 0;
};

/// At its best: the default pen, no antialiasing, and adaptive sampling.
double peerFramesPerSecond() {
  constexpr int count = 20'000'000;
  const Tensor samples = noise({count});
  QVector<QCPGraphData> points(count);
  for (int index = 0; index < count; ++index)
    points[index] = {static_cast<double>(index), samples.array().data<float>()[index]};
  QCustomPlot plot;
  plot.resize(plotSize);
  plot.addGraph()->data()->set(points, true);
  plot.graph()->setAntialiased(false);
  plot.yAxis->setRange(-6, 6);
  plot.show();
  std::ignore = QTest::qWaitForWindowExposed(&plot);
  constexpr int frames = 20;
  return frames / secondsFor([&] {
           for (int frame = 0; frame < frames; ++frame) {
             plot.xAxis->setRange(frame * 1000.0, frame * 1000.0 + count);
             plot.replot(QCustomPlot::rpImmediateRefresh);
           }
         });
}

/// The longest that a timer of the whole window is kept waiting while spectra stream into three plots.
std::pair<double, double> longestHold() {
  WindowDriver driver;
  driver.window.resize(plotSize);
  driver.enter("");
  const StepId source = driver.workspace->addAndPlot({.name = "noise", .data = noise({50'000'000})}).first;
  driver.panel("noise");
  double longest = 0;
  QElapsedTimer since;
  QTimer beat;
  // The clock also counts the times when the system runs none of the process, as under a quota.
  const auto worked = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e3 * static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_nsec);
  };
  double longestWork = 0;
  double workedBefore = 0;
  QObject::connect(&beat, &QTimer::timeout, [&] {
    longest = std::max(longest, static_cast<double>(since.restart()));
    longestWork = std::max(longestWork, worked() - workedBefore);
    workedBefore = worked();
  });
  beat.setTimerType(Qt::PreciseTimer);
  for (const char* name : {"welch", "spectrogram"})
    driver.workspace->addAndPlot({.name = {},
                                  .operation = &operationNamed(name),
                                  .inputs = {{source}},
                                  .arguments = {{"nperseg", 1024}, {"noverlap", 1000}}});
  since.start();
  workedBefore = worked();
  beat.start(1);
  runUntil([] { return !computeJobs().isBusy(); });
  return {longest, longestWork};
}

/// Until the X server says that the program's window is on the screen.
double secondsToWindow() {
  QProcess program;
  const double seconds = secondsFor([&] {
    program.start(TD_PROGRAM, {});
    const QString command =
        QString("until xwininfo -name Tensordesk 2>/dev/null | grep -q IsViewable; do sleep 0.01; done");
    QProcess::execute("timeout", {"20", "sh", "-c", command});
  });
  program.kill();
  program.waitForFinished();
  return seconds;
}

class Benchmark : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void launch() {
    Values starts{secondsToWindow(), secondsToWindow(), secondsToWindow()};
    std::ranges::sort(starts);
    report("Launch to window, median of 3", 1000 * starts[1], "ms");
  }

  void line() {
    const double peer = peerFramesPerSecond();
    report("QCustomPlot on its own, panning over 20 million samples", peer, "frames/s");
    const QTemporaryDir folder;
    const std::string path = folder.filePath("noise.npy").toStdString();
    saveFile(path, noise({100'000'000}));
    Stage line({.name = {}, .arguments = {{"path", path}}});
    report("100 million samples in a file: first picture", 1000 * line.firstPicture, "ms");
    report("  exact picture", 1000 * line.exactPicture, "ms");
    report("  zooming", line.zooming(52), "frames/s");
    const double panning = line.panning();
    report("  panning", panning, "frames/s");
    report("  panning, over QCustomPlot's rate", panning / peer, "times");
    Stage filtered({.name = {}, .arguments = {{"path", path}}}, {{"low", 0.04}, {"high", 0.1}});
    report("The same through a band-pass: first picture", 1000 * filtered.firstPicture, "ms");
    report("  exact picture", 1000 * filtered.exactPicture, "ms");
    report("  zooming", filtered.zooming(52), "frames/s");
    report("  panning", filtered.panning(), "frames/s");
  }

  void images() {
    {
      Stage image({.name = {}, .data = noise({16384, 16384})});
      report("16384² image in memory: first picture", 1000 * image.firstPicture, "ms");
      report("  exact picture", 1000 * image.exactPicture, "ms");
      report("  zooming", image.zooming(20), "frames/s");
      report("  panning", image.panning(), "frames/s");
    }
    report("Stepping through 1024² slices", Stage({.name = {}, .data = noise({64, 1024, 1024})}).stepping(),
           "frames/s");
  }

  void streaming() {
    const auto [byClock, byWork] = longestHold();
    report("Longest hold of the GUI thread while jobs run", byClock, "ms");
    report("  in its own processor time", byWork, "ms");
  }
};

}  // namespace

const Suite benchmark("benchmark", create<Benchmark>);

#include "plots.moc"
