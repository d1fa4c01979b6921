// The steps of docs/tour.md. With TD_PICTURES set to a folder, it leaves the tour's pictures there.
#include <QDialog>
#include <QListWidget>
#include <QToolButton>

#include "tests/support/window_driver.h"

using namespace td;
using namespace td::test;

class TourTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void aBearingFromRecordingToReport() {
    WindowDriver driver;
    driver.window.resize(1280, 760);
    driver.photograph(&driver.window, "welcome");
    driver.command("vibration example");
    driver.panel("bearing_psd");
    const PlotPanel* bearing = driver.panel("bearing");
    QTest::keyClick(plotWidgetOf(bearing), Qt::Key_Home);
    WAIT_UNTIL(plottedIn(bearing).xRange.high > 7);
    drag(bearing, {2, 0}, {6, 0}, Qt::ShiftModifier);
    driver.clickTool("Spectrogram");
    driver.type("nperseg", "512");
    driver.panel("bearing_waterfall");
    driver.photograph(&driver.window, "window");

    driver.select("bearing_part");
    driver.command("filter");
    driver.type("high", "4.5 kHz");
    driver.type("low", "2 kHz");
    driver.command("envelope");
    driver.clickTool("Spectrum");
    driver.type("nperseg", "25600");
    const PlotPanel* lines = driver.panel("bearing_envelope_psd");
    QCOMPARE(driver.panels().size(), 4);
    QTest::mouseClick(lines->findChild<QToolButton*>("maximize"), Qt::LeftButton);
    driver.press(QKeySequence("Ctrl+5"));
    driver.type("x_range", "10, 500");
    WAIT_UNTIL_EQUAL(plottedIn(lines).xRange, Range({10, 500}));
    driver.pickFromMenu(lines, {108, -30}, {"Mark the harmonics"});
    WAIT_UNTIL_EQUAL(plottedIn(lines).texts.value(0), "1× 108 Hz");
    driver.photograph(&driver.window, "envelope");

    driver.press(QKeySequence("Ctrl+E"));
    driver.type("size_mm", "120, 70");
    driver.type("title", "Envelope spectrum");
    WAIT_UNTIL(driver.labels("muted").contains("120 × 70 mm"));
    driver.photograph(driver.shown<QDialog>(), "figure");
    driver.clickButton("Close");

    driver.clickTool("Report");
    driver.type("Title", "Bearing check");
    driver.shown<QListWidget>("Sections")->setCurrentRow(2);
    for (int move = 0; move < 2; ++move) driver.clickButton("Move up");
    driver.clickButton("Save…");
    driver.answerDialog(driver.pathOf("report.pdf"));
    WAIT_UNTIL(driver.transcript().contains("ws.report("));
    const QString pictures = qEnvironmentVariable("TD_PICTURES");
    const QString picture = pictures.isEmpty() ? driver.pathOf("report").c_str() : pictures + "/report";
    QCOMPARE(exitCodeOf("pdftoppm", {"-png", "-r", "100", "-H", "745", "-singlefile",
                                     driver.pathOf("report.pdf").c_str(), picture}),
             0);
  }

  void threeFluorophores() {
    WindowDriver driver;
    driver.window.resize(1280, 760);
    driver.command("fluorescence example");
    QCOMPARE(plottedIn(driver.panel("mixtures_cp.factors[2]")).xLabel, "emission (nm)");
    QVERIFY(valuesIn(driver.valueOf("mixtures_cp", 1))[0] > 0.99);
    driver.photograph(&driver.window, "decomposition");
  }
};

const Suite tourTest("test_tour", create<TourTest>);

#include "test_tour.moc"
