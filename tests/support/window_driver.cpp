#include "tests/support/window_driver.h"

#include <qcustomplot.h>

#include <QtWidgets>

#include "app/python/embedded.h"
#include "engine/runtime/runtime.h"

namespace td::test {

void runWindowTests(QObject&& test, int count, char** arguments) {
  QTemporaryDir home;
  for (const char* variable : {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"})
    qputenv(variable, home.path().toUtf8());
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  const QApplication application(count, arguments);
  // The offscreen platform remarks on each thing that it cannot do for a window.
  QLoggingCategory::setFilterRules("default.warning=false");
  startEngine();
  prepareApplication();
  const int status = QTest::qExec(&test, count, arguments);
  home.remove();
  std::fflush(nullptr);
  std::_Exit(status);
}

QWidget* plotWidgetOf(const QWidget* panel) {
  return panel->findChild<QCustomPlot*>();
}

Plotted plottedIn(const QWidget* panel) {
  const auto* plot = panel->findChild<QCustomPlot*>();
  const auto rangeOf = [](const QCPAxis* axis) { return Range{axis->range().lower, axis->range().upper}; };
  Plotted plotted{
      plot->xAxis->label(), plot->yAxis->label(), rangeOf(plot->xAxis), rangeOf(plot->yAxis), {}, {}};
  for (const auto* item : plot->findChildren<QCPItemText*>()) plotted.texts.append(item->text());
  if (plot->graphCount() == 0) return plotted;
  for (const QCPGraphData& point : *plot->graph(0)->data()) {
    plotted.x.push_back(point.key);
    plotted.y.push_back(point.value);
  }
  return plotted;
}

QPoint pixelOf(const QWidget* panel, double x, double y) {
  const auto* plot = panel->findChild<QCustomPlot*>();
  return QPointF(plot->xAxis->coordToPixel(x), plot->yAxis->coordToPixel(y)).toPoint();
}

WindowDriver::WindowDriver() : interpreter(makeInterpreter(workspace)), window(workspace, *interpreter) {
  window.show();
  QVERIFY(QTest::qWaitForWindowActive(&window));
}

QList<PlotPanel*> WindowDriver::panels() const {
  QList<PlotPanel*> all = window.findChildren<PlotPanel*>();
  all.removeIf([](const PlotPanel* panel) { return !panel->isVisible(); });
  std::ranges::sort(all, {}, &PlotPanel::id);
  return all;
}

QString WindowDriver::labels(const QString& role) const {
  QStringList texts;
  for (const QLabel* label : window.findChildren<QLabel*>(role)) {
    if (label->isVisible() && !label->text().isEmpty()) texts.append(label->text());
  }
  return texts.join('\n');
}

QString WindowDriver::transcript() const {
  return window.findChild<QPlainTextEdit*>("transcript")->toPlainText();
}

void WindowDriver::press(const QKeySequence& keys) {
  window.activateWindow();
  QVERIFY(QTest::qWaitForWindowActive(&window));
  QTest::keySequence(window.focusWidget() ? window.focusWidget() : &window, keys);
}

void WindowDriver::clickTool(const QString& text) {
  for (QToolButton* button : window.findChild<QToolBar*>()->findChildren<QToolButton*>()) {
    if (button->text() != text) continue;
    QTRY_VERIFY(button->isEnabled());
    return QTest::mouseClick(button, Qt::LeftButton);
  }
  QFAIL(qPrintable("no tool " + text));
}

void WindowDriver::clickButton(const QString& text) {
  for (QPushButton* button : window.findChildren<QPushButton*>()) {
    if (button->text() == text && button->isVisible()) return QTest::mouseClick(button, Qt::LeftButton);
  }
  QFAIL(qPrintable("no button " + text));
}

void WindowDriver::type(const QString& field, const QString& text) {
  QTRY_VERIFY2(shown<QLineEdit>(field), qPrintable(field));
  auto* line = shown<QLineEdit>(field);
  QTest::mouseClick(line, Qt::LeftButton);
  QTest::keySequence(line, QKeySequence::SelectAll);
  QTest::keyClicks(line, text);
  QTest::keyClick(QApplication::activePopupWidget() ? QApplication::activePopupWidget() : line,
                  Qt::Key_Return);
}

void WindowDriver::choose(QWidget* comboBox, const QString& text) {
  auto* box = qobject_cast<QComboBox*>(comboBox);
  QVERIFY(box && box->findText(text) >= 0);
  QTest::mouseClick(box, Qt::LeftButton, {}, {box->width() - 8, box->height() / 2});
  QTRY_VERIFY(box->view()->isVisible());
  QTest::keyClicks(box->view(), text);
  QTest::keyClick(box->view(), Qt::Key_Return);
  QCOMPARE(box->currentText(), text);
}

void WindowDriver::answerDialog(const std::string& path) {
  QTRY_VERIFY(shown<QFileDialog>());
  auto* line = shown<QFileDialog>()->findChild<QLineEdit*>("fileNameEdit");
  QTest::keySequence(line, QKeySequence::SelectAll);
  QTest::keyClicks(line, path.c_str());
  if (QWidget* completions = QApplication::activePopupWidget()) completions->hide();
  QTest::keyClick(line, Qt::Key_Return);
  QTRY_VERIFY(!shown<QFileDialog>());
  window.activateWindow();
  QTRY_VERIFY(window.isActiveWindow() || !window.isVisible());
}

void WindowDriver::open(const std::string& path) {
  press(QKeySequence::Open);
  answerDialog(path);
}

void WindowDriver::enter(const QString& line) {
  auto* input = shown<QPlainTextEdit>("input");
  QTest::mouseClick(input->viewport(), Qt::LeftButton);
  QTest::keyClicks(input, line);
  QTest::keyClick(input, Qt::Key_Return);
  QTRY_VERIFY_WITH_TIMEOUT(interpreter->status() != Interpreter::Status::busy, 60'000);
  window.findChild<Session*>()->refresh();
}

}  // namespace td::test
