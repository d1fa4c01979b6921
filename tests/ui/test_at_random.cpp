// Seeded runs of whatever a user could do, in any order.
#include <QApplication>
#include <QComboBox>
#include <QToolButton>
#include <QWheelEvent>
#include <random>

#include "engine/jobs/job_queue.h"
#include "tests/support/window_driver.h"
#include "ui/plots/plot_grid.h"

using namespace td;
using namespace td::test;

namespace {

class Monkey {
 public:
  Monkey(WindowDriver& driver, unsigned seed) : driver_(driver), random_(seed) {}

  void act() {
    if (driver_.workspace->document().steps.empty()) return driver_.press(QKeySequence::Undo);
    const std::vector<std::function<void()>> actions{
        [&] {
          Q_EMIT driver_.window
              .findChild<QAction*>(any(QStringList{"welch", "spectrogram", "abs", "pca", "mean", "region"}))
              ->triggered();
        },
        [&] {
          driver_.select(any(driver_.workspace->document().steps).second->name.c_str(), anyModifiers());
        },
        [&] { driver_.workspace->document().steps.size() > 1 ? driver_.press(QKeySequence::Undo) : void(); },
        [&] { driver_.press(QKeySequence(any(QStringList{"Ctrl+Y", "Ctrl+.", "F5", "F6", "Ctrl+PgDown"}))); },
        [&] {
          driver_.shown("nperseg") ? driver_.type("nperseg", any(QStringList{"64", "4096", "0"})) : void();
        }};
    const QList<PlotPanel*> panels = driver_.panels();
    if (random_() % 3 == 0) return any(actions)();
    panels.isEmpty() ? driver_.press(QKeySequence("Ctrl+Return")) : actOn(any(panels));
  }

  int pause() { return static_cast<int>(random_() % 20); }

 private:
  template <class Items>
  typename Items::value_type any(const Items& items) {
    return *std::next(items.begin(), static_cast<int>(random_() % items.size()));
  }

  Qt::KeyboardModifiers anyModifiers() {
    return any(std::array{Qt::NoModifier, Qt::NoModifier, Qt::NoModifier, Qt::ShiftModifier,
                          Qt::ControlModifier, Qt::AltModifier});
  }

  /// Some lie outside it.
  QPoint anyPoint(const QWidget* widget) {
    return {static_cast<int>(random_() % (widget->width() + 40)) - 20,
            static_cast<int>(random_() % (widget->height() + 40)) - 20};
  }

  /// Something else may happen while the button is down.
  void dragOn(QWidget* widget, QPoint from) {
    const QPointer alive(widget);
    const Qt::KeyboardModifiers modifiers = anyModifiers();
    QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
    for (int move = 0; move < 3 && alive; ++move) {
      QTest::mouseMove(widget, anyPoint(widget));
      if (random_() % 12 == 0) act();
      QTest::qWait(pause() / 4);
    }
    if (alive) QTest::mouseRelease(widget, Qt::LeftButton, modifiers, anyPoint(widget));
  }

  void actOn(PlotPanel* panel) {
    QWidget* plot = plotWidgetOf(panel);
    const auto dragAnywhere = [&] { dragOn(plot, anyPoint(plot)); };
    const std::vector<std::function<void()>> actions{
        dragAnywhere,
        dragAnywhere,
        [&] { dragOn(plot, canvasOf(panel).mapping().area.center().toPoint()); },
        [&] { dragOn(panel, {20, 10}); },
        [&] { QTest::mouseMove(plot, anyPoint(plot)); },
        [&] {
          QTest::mouseDClick(plot, Qt::LeftButton, anyModifiers(),
                             canvasOf(panel).mapping().area.center().toPoint());
        },
        [&] {
          const QPoint point = anyPoint(plot);
          QWheelEvent wheel(point, plot->mapToGlobal(point), {}, {0, any(std::array{-360, 240})}, {},
                            anyModifiers(), Qt::NoScrollPhase, false);
          QApplication::sendEvent(plot, &wheel);
        },
        [&] { QTest::mouseClick(panel->findChild<QToolButton*>("close"), Qt::LeftButton); },
        [&] { QTest::keyClick(plot, any(std::string("+-cspmw[]<>#"))); },
        [&] { QTest::keyClick(plot, any(std::string("regltavhbn"))); },
        [&] {
          QTest::keyClick(plot, any(std::array{Qt::Key_Left, Qt::Key_Up, Qt::Key_Delete, Qt::Key_Escape}),
                          anyModifiers());
        },
        [&] {
          if (QWidget* text = driver_.shown("noteText")) QTest::keyClicks(text, "a\r");
        },
        [&] {
          auto* button = panel->findChild<QToolButton*>("draw");
          if (button->isVisible() && canvasOf(panel).frame())
            driver_.pick(button,
                         frameOf(panel).raster.image.isNull() ||
                                 !panel->findChild<QComboBox*>("kind")->currentText().startsWith("Image")
                             ? any(QStringList{"Arrow", "Level band"})
                             : any(QStringList{"Polygon", "Ellipse"}));
        },
        [&] {
          QTest::keyClick(panel->findChild<QComboBox*>("kind"),
                          any(std::array{Qt::Key_Up, Qt::Key_Down, Qt::Key_End}));
        }};
    any(actions)();
  }

  WindowDriver& driver_;
  std::mt19937 random_;
};

}  // namespace

class RandomTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void editsDragsUndosAndCancelsDuringJobsLeaveAWholeHistory_data() {
    QTest::addColumn<QString>("data");
    QTest::newRow("a long signal")
        << "td.calibrate(random.normal(size=(5_000_000, 2)).astype('f4'), 0, fs=1e4)";
    QTest::newRow("a cube") << "td.tensor(random.normal(size=(40, 50, 64)), ['y', 'x', 'time'])";
  }

  void editsDragsUndosAndCancelsDuringJobsLeaveAWholeHistory() {
    QFETCH(const QString, data);
    WindowDriver driver;
    driver.generate("ws.plot(ws.add(" + data + ", name='noise'));");
    driver.panel("noise");
    Monkey monkey(driver, 1 + qEnvironmentVariableIntValue("TD_SEED"));
    for (int count = 0; count < 400 && !QTest::currentTestFailed(); ++count) {
      monkey.act();
      QTest::qWait(monkey.pause());
    }
    driver.window.findChild<PlotGrid*>()->commitGestures();
    driver.workspace->settle();
    const Document document = driver.workspace->document();
    QVERIFY(driver.workspace->trace().size() > 100);
    for (const auto& [id, step] : document.steps) driver.workspace->cancel(id);
    while (driver.workspace->undo()) {
    }
    QVERIFY(driver.workspace->document() == Workspace().document());
    while (driver.workspace->document() != document && driver.workspace->redo()) {
    }
    QVERIFY(driver.workspace->document() == document);
    driver.workspace->clear();
    WAIT_UNTIL(!computeJobs().isBusy() && !displayJobs().isBusy());
  }
};

const Suite randomTest("test_at_random", create<RandomTest>);

#include "test_at_random.moc"
