// The steps of docs/tour.md. With TD_PICTURES set to a folder, it leaves the tour's pictures there.
#include <QDialog>
#include <QListWidget>
#include <QToolButton>

#include "tests/support/window_driver.h"

using namespace td;
using namespace td::test;

namespace {

const QString pictures = qEnvironmentVariable("TD_PICTURES");

void photograph(WindowDriver& driver, QWidget* widget, const QString& name) {
  if (pictures.isEmpty()) return;
  WAIT_UNTIL_EQUAL(driver.labels("state"), "");
  for (const PlotPanel* panel : driver.panels()) settle(panel);
  QTest::qWait(1000);  // Previews and animations. Nothing is checked after it.
  QVERIFY(widget->grab().save(pictures + "/" + name + ".png"));
}

void closePlot(const PlotPanel* panel) {
  QTest::mouseClick(panel->findChild<QToolButton*>("close"), Qt::LeftButton);
}

}  // namespace

class TourTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void aBearingFromRecordingToReport() {
    WindowDriver driver;
    driver.window.resize(1280, 760);
    photograph(driver, &driver.window, "welcome");
    driver.command("vibration example");
    driver.panel("psd");
    const PlotPanel* bearing = driver.panel("bearing");
    QTest::keyClick(plotWidgetOf(bearing), Qt::Key_Home);
    WAIT_UNTIL(plottedIn(bearing).xRange.high > 7);
    drag(bearing, {2, 0}, {6, 0}, Qt::ShiftModifier);
    driver.clickTool("Spectrogram");
    driver.type("nperseg", "512");
    driver.panel("waterfall");
    photograph(driver, &driver.window, "window");

    driver.select("part");
    driver.command("filter");
    driver.type("high", "4.5 kHz");
    driver.type("low", "2 kHz");
    driver.command("envelope");
    driver.clickTool("Spectrum");
    driver.type("nperseg", "25600");
    for (const char* title : {"psd", "waterfall", "filtered", "envelope"}) closePlot(driver.panel(title));
    const PlotPanel* lines = driver.panel("psd2");
    driver.press(QKeySequence("Ctrl+5"));
    driver.type("x_range", "10, 500");
    WAIT_UNTIL_EQUAL(plottedIn(lines).xRange, Range({10, 500}));
    driver.pickFromMenu(lines, {108, -30}, {"Mark the harmonics"});
    WAIT_UNTIL_EQUAL(plottedIn(lines).texts.value(0), "1× 108 Hz");
    photograph(driver, &driver.window, "envelope");

    driver.press(QKeySequence("Ctrl+E"));
    driver.type("size_mm", "120, 70");
    driver.type("title", "Envelope spectrum");
    WAIT_UNTIL(driver.labels("muted").contains("120 × 70 mm"));
    photograph(driver, driver.shown<QDialog>(), "figure");
    driver.clickButton("Close");

    driver.clickTool("Report");
    driver.type("Title", "Bearing check");
    driver.shown<QListWidget>("Sections")->setCurrentRow(2);
    for (int move = 0; move < 2; ++move) driver.clickButton("Move up");
    driver.clickButton("Save…");
    driver.answerDialog(driver.pathOf("report.pdf"));
    WAIT_UNTIL(driver.transcript().contains("ws.report("));
    const QString picture = pictures.isEmpty() ? driver.pathOf("report").c_str() : pictures + "/report";
    QCOMPARE(exitCodeOf("pdftoppm", {"-png", "-r", "100", "-H", "745", "-singlefile",
                                     driver.pathOf("report.pdf").c_str(), picture}),
             0);
  }

  void threeFluorophores() {
    WindowDriver driver;
    driver.window.resize(1280, 760);
    driver.command("fluorescence example");
    QCOMPARE(plottedIn(driver.panel("cp.factors[2]")).xLabel, "emission (nm)");
    QVERIFY(valuesIn(driver.valueOf("cp", 1))[0] > 0.99);
    photograph(driver, &driver.window, "decomposition");
  }
};

int main(int count, char** arguments) {
  runWindowTests(TourTest(), count, arguments);
}
#include "test_tour.moc"
