// Figures, reports, batches and Python's own operations, in the window.
#include <QApplication>
#include <QClipboard>
#include <QListWidget>
#include <QPlainTextEdit>

#include "engine/io/file_format.h"
#include "tests/support/window_driver.h"

using namespace td;
using namespace td::test;

namespace {

void openRamp(WindowDriver& driver) {
  saveFile(driver.pathOf("ramp.npy"), tensorOf({1, 2, 3, 4}));
  driver.open(driver.pathOf("ramp.npy"));
  driver.panel("ramp");
}

bool hasColour(const QImage& image, QRgb wanted) {
  const QImage plain = image.convertToFormat(QImage::Format_RGB32);
  const auto* pixels = reinterpret_cast<const QRgb*>(plain.constBits());
  return std::count(pixels, pixels + qsizetype{plain.width()} * plain.height(), wanted) > 20;
}

}  // namespace

class ExportsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void aFigureIsPreviewedEditedCopiedAndSavedOnWhite() {
    WindowDriver driver;
    driver.command("dark theme");
    openRamp(driver);
    driver.press(QKeySequence("Ctrl+E"));
    driver.type("size_mm", "5, 80");
    VERIFY_CONTAINS(driver.labels("error"), "from 20 to 2000");
    driver.type("size_mm", "127 x 50.8");
    driver.type("x_label", "Sample <i>");
    driver.type("colors", "#ff0000");
    WAIT_UNTIL(hasColour(driver.shown("preview")->grab().toImage(), qRgb(255, 0, 0)));
    VERIFY_CONTAINS(driver.labels("muted"), "1000 × 400 pixels");

    QApplication::clipboard()->clear();
    driver.clickButton("Copy");
    WAIT_UNTIL_EQUAL(QApplication::clipboard()->image().size(), QSize(1000, 400));
    QCOMPARE(QApplication::clipboard()->image().pixelColor(500, 300), QColor(Qt::white));
    VERIFY_CONTAINS(QString(QApplication::clipboard()->mimeData()->data("image/svg+xml")),
                    "Sample &lt;i&gt;");

    driver.clickButton("Save…");
    driver.answerDialog(driver.pathOf("ramp"));
    WAIT_UNTIL(driver.transcript().endsWith("size_mm=(127, 50.8))"));
    QVERIFY(contentOf(driver.pathOf("ramp.pdf")).startsWith("%PDF"));
    QCOMPARE(plottedIn(driver.panel("ramp")).xLabel, "Sample <i>");
    driver.command("dark theme");
  }

  void theGridAndThePlotsDataAreExported() {
    WindowDriver driver;
    openRamp(driver);
    driver.command("cumsum");
    driver.command("export the plot's data");
    driver.answerDialog(driver.pathOf("sums"));
    WAIT_UNTIL_EQUAL(contentOf(driver.pathOf("sums.csv")), "1\n3\n6\n10\n");
    driver.press(QKeySequence("Ctrl+Shift+E"));
    driver.type("columns", "2");
    driver.clickButton("Save…");
    driver.answerDialog(driver.pathOf("grid.svg"));
    WAIT_UNTIL(driver.transcript().endsWith("[view1, view2], columns=2)"));
    QCOMPARE(contentOf(driver.pathOf("grid.svg")).count(">index<"), 2);
  }

  void aReportsSectionsAreChosenAndOrdered() {
    WindowDriver driver;
    openRamp(driver);
    driver.clickTool("Report");
    driver.type("Title", "A & B");
    QTest::keyClicks(driver.shown<QPlainTextEdit>("Notes"), "<u>mine</u>");
    driver.clickButton("Move down");
    auto* sections = driver.shown<QListWidget>("Sections");
    QTest::keyClick(sections, Qt::Key_End);
    QTest::keyClick(sections, Qt::Key_Space);
    driver.clickButton("Save…");
    driver.answerDialog(driver.pathOf("r.html"));
    WAIT_UNTIL(driver.transcript().contains("ws.report("));
    const QString page = contentOf(driver.pathOf("r.html"));
    QVERIFY(page.contains("<h1>A &amp; B</h1>"));
    QVERIFY(page.indexOf("<h2>Inputs") < page.indexOf("&lt;u&gt;mine") && !page.contains("<h2>Script"));
    QCOMPARE(driver.transcript().count("ws.set_report("), 1);
    WAIT_UNTIL(driver.window.isWindowModified());  // Notes are work, even on a file that was only opened.
    driver.press(QKeySequence::Undo);
    QVERIFY(driver.workspace->reportOptions().empty());
  }

  void aPythonFunctionHasAMenuEntryAndAFormAndRunsOnFiles() {
    if (qgetenv("LD_PRELOAD").contains("tsan"))
      QSKIP("ThreadSanitizer does not survive the clone of a QProcess");
    WindowDriver driver;
    openRamp(driver);
    driver.interpreter->runText("@td.operation\ndef scaled_up(x, gain=2):\n    return gain * x\n");
    WAIT_UNTIL(driver.window.findChild<QAction*>("scaled_up"));
    driver.command("scaled up");
    driver.type("gain", "10");
    WAIT_UNTIL_EQUAL(plottedIn(driver.panel(driver.newest().c_str())).y, Values({10, 20, 30, 40}));
    VERIFY_CONTAINS(driver.transcript(), "ramp_scaled_up_result = td.scaled_up(ramp,");

    saveFile(driver.pathOf("other.npy"), tensorOf({5, 6}));
    std::filesystem::copy_file(TD_PROGRAM, driver.pathOf("bad.npy"));
    driver.command("run on files");
    driver.clickButton("Run");
    WAIT_UNTIL(driver.labels("muted").contains("2 done, 0 unchanged, 1 failed"));
    QCOMPARE(contentOf(driver.pathOf("results/other/ramp_scaled_up_result.csv")), "50\n60\n");
    VERIFY_CONTAINS(driver.transcript(), "ws.batch(");
  }
};

const Suite exportsTest("test_exports", create<ExportsTest>);

#include "test_exports.moc"
