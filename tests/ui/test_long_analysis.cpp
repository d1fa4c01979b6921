// The forms, the tree and the tiles of plots, as an analysis grows.
#include <QAbstractItemView>
#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QSlider>
#include <QSplitter>
#include <QTreeWidget>

#include "tests/support/window_driver.h"

using namespace td;
using namespace td::test;

namespace {

const QString motor = R"(
time = np.arange(32000) / 8000
waves = np.transpose([np.sin(2 * np.pi * 50 * time), np.sin(2 * np.pi * 3000 * time)]) + random.normal(0, 0.01, (32000, 2))
motor = ws.add(td.tensor(waves, [td.Axis("time", step=1 / 8000, unit="s"), td.Axis("channel", labels=["1", "2"])], unit="g"), name="motor")
ws.plot(motor)
)";

Arguments argumentsOf(const WindowDriver& driver, const std::string& name) {
  return driver.workspace->step(driver.workspace->stepNamed(name))->arguments;
}

}  // namespace

class LongAnalysisTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void aBandMovesPastItsOtherEdgeAsOneEdit() {
    WindowDriver driver;
    driver.generate(motor + "td.filter(motor, 20, 100, name='band')");
    driver.select("band");
    driver.type("low", "2.5 kHz");
    VERIFY_CONTAINS(driver.labels("error"), "Waiting; it ran with 20");
    QVERIFY(driver.shown("low")->property("invalid").toBool());
    driver.type("order", "6");
    QCOMPARE(argumentsOf(driver, "band"), Arguments({{"low", 20}, {"high", 100}, {"order", 6}}));
    driver.photograph(&driver.window, "waiting");
    driver.type("high", "3500");
    QVERIFY(driver.transcript().endsWith(R"(band.set(high=3500, low="2.5 kHz"))"));
    QCOMPARE(driver.labels("error"), "");

    driver.type("high", "1");
    QTest::keyClick(driver.shown("high"), Qt::Key_Escape);
    QCOMPARE(driver.shown<QLineEdit>("high")->text(), "3500");
    driver.type("high", "2");
    driver.press(QKeySequence::Undo);
    QCOMPARE(driver.shown<QLineEdit>("low")->text() + driver.shown<QLineEdit>("high")->text() +
                 driver.labels("error"),
             "20100");

    driver.type("low", "500");
    auto* slider = driver.shown<QSlider>("highSlider");
    slider->setSliderDown(true);
    slider->setValue(190);
    slider->setSliderDown(false);
    QCOMPARE(argumentsOf(driver, "band").at("low"), 500);
  }

  void aFileWithAnotherRateIsSwappedInTogetherWithThatRate() {
    WindowDriver driver;
    driver.generate(R"(
np.save(folder + "old.npy", np.ones(100))
td.save(folder + "new.wav", td.calibrate(np.ones(300, "f4"), fs=8000))
ws.open(folder + "old.npy", fs=1000, name="pump")
)");
    driver.type("path", "/no/such.npy");
    WAIT_UNTIL(driver.labels("error").contains("No such file"));
    QTest::mouseClick(driver.shown("browse"), Qt::LeftButton);
    driver.answerDialog(driver.pathOf("new.wav"));
    WAIT_UNTIL(driver.shown<QLineEdit>("path")->text().endsWith("new.wav"));
    driver.type("fs", "8 kHz");
    WAIT_UNTIL_EQUAL(driver.valueOf("pump").shape(), Shape{300});
    WAIT_UNTIL(driver.labels("error").isEmpty() && driver.valueOf("pump").axis(0).spacing == 1 / 8000.0);
  }

  void fieldsShowUnitsAndWhatTheyCameToAndHaveSlidersAndPickers() {
    WindowDriver driver;
    driver.generate(motor);
    driver.clickTool("Spectrum");
    QCOMPARE(driver.shown<QLineEdit>("nperseg")->placeholderText(), "auto: 2048");
    QVERIFY(!driver.shown("fs") && !driver.shown("nfft"));
    driver.unfold();
    QVERIFY(!driver.shown("fs") && driver.shown("nfft"));
    driver.type("nperseg", "50 ms");
    QCOMPARE(driver.shown("nperseg")->findChild<QLabel*>()->text(), "= 400");

    auto* slider = driver.shown<QSlider>("npersegSlider");
    slider->setSliderDown(true);
    for (const int power : {6, 7, 8}) slider->setValue(power);
    QCOMPARE(driver.valueOf("motor_psd").shape()[0], 129);
    slider->setSliderDown(false);
    QVERIFY(driver.transcript().endsWith("motor_psd.set(nperseg=\"50 ms\")\n>>> motor_psd.set(nperseg=256)"));

    driver.press(QKeySequence("Ctrl+5"));
    driver.type("show", "1");
    VERIFY_CONTAINS(driver.labels("error"), R"(give "1" or "2")");
    QTest::keyClick(driver.shown("show"), Qt::Key_Escape);
    driver.pick(driver.shown("showPicker"), "2");
    QVERIFY(driver.transcript().endsWith(R"(view2.set(show=("2",)))"));

    driver.press(QKeySequence("Ctrl+2"));
    driver.select("motor");
    driver.command("filtre");
    QCOMPARE(driver.shown("high")->findChild<QLabel*>()->text(), "Hz");
    driver.command("stack");
    driver.pick(driver.shown("tensorsPicker"), "Add motor_filtered");
    QCOMPARE(driver.valueOf(driver.newest()).array().size(), 3 * 64000);
  }

  void thePaletteSaysWhenNothingMatches() {
    WindowDriver driver;
    driver.generate(motor);
    driver.command("xyzzy");
    VERIFY_CONTAINS(driver.labels({}), "Nothing matches “xyzzy”");
    for (const auto& [typed, name] : {std::pair("spectogram", "motor_waterfall"),
                                      {"power spectrl", "motor_psd"},
                                      {"lowpass", "motor_filtered"}}) {
      driver.select("motor");
      driver.command(typed);
      QCOMPARE(driver.newest(), name);
    }
  }

  void sixtyStepsStayReadableAndCanBeFilteredAndChosenTogether() {
    WindowDriver driver;
    driver.generate(motor);
    for (int branch = 0; branch < 3; ++branch) {
      driver.select("motor");
      for (const char* name : {"detrend", "filter", "notch", "smooth", "integrate", "differentiate",
                               "negative", "envelope", "detrend", "resample", "welch", "sqrt", "max"})
        driver.command(name);
    }
    QCOMPARE(driver.workspace->document().steps.size(), 40);
    QCOMPARE(driver.panels().size(), 4);
    for (const bool dark : {false, true}) {
      applyTheme(dark ? darkTheme() : lightTheme());
      driver.select("motor_psd");
      driver.photograph(&driver.window, dark ? "forty-dark" : "forty-light");
    }
    driver.enter("for index in range(20): td.rms(motor, name=f'level{index}')");
    driver.enter("");
    auto* tree = driver.shown<QTreeWidget>();
    const QList<QTreeWidgetItem*> items = tree->findItems("*", Qt::MatchWildcard | Qt::MatchRecursive);
    QCOMPARE(items.size(), 60);
    QVERIFY(std::ranges::none_of(
        items, [](const QTreeWidgetItem* item) { return item->parent() && item->parent()->parent(); }));
    driver.select("level19");
    WAIT_UNTIL(tree->currentItem()->text(1).contains(QRegularExpression(R"(^0\.707\d* g$)")));

    driver.press(QKeySequence::Find);
    QTest::keyClicks(driver.shown("stepFilter"), "welch");
    QCOMPARE(std::ranges::count_if(items, std::not_fn(&QTreeWidgetItem::isHidden)), 4);
    driver.select("motor_psd");
    driver.select("motor_resampled_psd", Qt::ControlModifier);
    driver.command("divide");
    QVERIFY(driver.transcript().contains("motor_ratio = td.divide(motor_psd, motor_resampled_psd,"));
    driver.type("stepFilter", "level1");
    driver.select("level10");
    driver.select("level12", Qt::ShiftModifier);
    driver.press(QKeySequence::Delete);
    QCOMPARE(driver.workspace->document().steps.size(), 58);
    driver.press(QKeySequence::Undo);
    QCOMPARE(driver.workspace->document().steps.size(), 61);
  }

  void aChainReusesItsPlotUnlessThatIsPinned() {
    WindowDriver driver;
    driver.generate(motor);
    driver.command("filter");
    driver.command("envelope");
    QVERIFY(driver.transcript().endsWith("view2.set(source=motor_envelope)"));
    driver.press(QKeySequence::Undo);
    QTest::keyClick(plotWidgetOf(driver.panel("motor_filtered")), 'p');
    driver.clickTool("Spectrum");
    driver.panel("motor_psd");
    QCOMPARE(driver.panels().size(), 3);
  }

  void plotsAreMaximizedMovedResizedAndSentToAWindow() {
    WindowDriver driver;
    driver.generate(motor);
    driver.clickTool("Spectrum");
    PlotPanel* first = driver.panels().at(0);
    const PlotPanel* second = driver.panel("motor_psd");
    const auto top = [&](const QWidget* panel) { return panel->mapToGlobal(QPoint()).y(); };
    QTest::keyClick(plotWidgetOf(second), 'm');
    QVERIFY(second->isVisible() && !first->isVisible());
    driver.press(Qt::Key_F6);
    driver.press(QKeySequence::Undo);
    WAIT_UNTIL(second->isVisible() && first->isVisible() && top(first) < top(second));

    QTest::mousePress(first, Qt::LeftButton, {}, {30, 10});
    QTest::mouseRelease(first, Qt::LeftButton, {}, first->mapFromGlobal(second->mapToGlobal(QPoint(50, 50))));
    WAIT_UNTIL(top(first) > top(second));
    QTest::keyClick(plotWidgetOf(first), '[');
    WAIT_UNTIL(top(first) < top(second));

    QSplitterHandle* gap = driver.shown<QSplitter>("plotGrid")->handle(1);
    QTest::mousePress(gap, Qt::LeftButton, {}, {50, 2});
    QTest::mouseMove(gap, {50, 82});
    QTest::mouseRelease(gap, Qt::LeftButton, {}, {50, 2});
    WAIT_OR_SAY(driver.transcript().contains("view2.set(size=(1.0, 0."), qPrintable(driver.transcript()));
    QVERIFY(first->height() > second->height() + 140);
    driver.press(QKeySequence::Undo);
    WAIT_UNTIL(std::abs(first->height() - second->height()) <= 1);

    QTest::keyClick(plotWidgetOf(second), 'w');
    QVERIFY(second->isWindow() && second->isVisible());
    driver.type("nperseg", "64");
    WAIT_UNTIL_EQUAL(plottedIn(second).y.size(), 33);
    QTest::keyClick(plotWidgetOf(second), 'w');
    WAIT_UNTIL(!second->isWindow() && second->isVisible() && top(first) < top(second));
  }

  void aPlotSurvivesAChangeOfItsStepsAxes() {
    WindowDriver driver;
    driver.generate(
        "ws.add(td.tensor(random.normal(size=(12, 20, 30)), ['sample', 'excitation', 'emission']), "
        "name='light')");
    driver.command("pca");
    driver.panel("light_pca.components");
    for (const char* axis : {"sample", "emission", "excitation"}) {
      driver.choose(driver.shown("axis"), axis);
      driver.valueOf("light_pca");
      WAIT_UNTIL(frameOf(driver.panel("light_pca.components")).x.name != axis);
      QCOMPARE(driver.labels("error"), "");
    }
  }
};

const Suite longAnalysisTest("test_long_analysis", create<LongAnalysisTest>);

#include "test_long_analysis.moc"
