// The commands that may draw.
#include <QApplication>
#include <QDeadlineTimer>
#include <QProcessEnvironment>
#include <QSettings>
#include <QThread>
#include <iostream>

#include "app/commands.h"
#include "app/python/embedded.h"
#include "engine/io/atomic_write.h"
#include "engine/io/file_format.h"
#include "engine/io/input_file.h"
#include "engine/publish/figure.h"
#include "engine/publish/report.h"
#include "ui/common/widgets.h"
#include "ui/report/documents.h"
#include "ui/window/actions/example.h"
#include "ui/window/main_window.h"

namespace td {
namespace {

bool hasDisplay() {
  return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
         !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

/// The application is never destroyed: see `leave`.
void startQt() {
  static std::array<const char*, 2> arguments{"tensordesk", nullptr};
  static int count = 1;
  new QApplication(count, const_cast<char**>(arguments.data()));
}

void awaitIdle(const Interpreter& interpreter, int milliseconds) {
  for (const QDeadlineTimer deadline(milliseconds);
       interpreter.status() == Interpreter::Status::busy && !deadline.hasExpired();)
    QThread::msleep(5);
}

[[noreturn]] void runWindow(const std::function<void(MainWindow&)>& begin) {
  startQt();
  prepareApplication();
  const auto workspace = std::make_shared<Workspace>();
  const auto interpreter = makeInterpreter(workspace);
  MainWindow window(workspace, *interpreter);
  awaitIdle(*interpreter, 30'000);  // Python brings formats and operations that the first file may need.
  window.show();
  begin(window);
  const int status = QApplication::exec();
  QSettings().sync();
  interpreter->interrupt();
  interpreter->finish();
  // Long enough to flush files, but quitting does not wait for a library call.
  awaitIdle(*interpreter, 1000);
  leave(status);
}

void requireReadable(const std::string& script) {
  withContext(script, [&] { const InputFile file(script); });
}

}  // namespace

int showWindow(const std::vector<std::string>& files, const std::string& script) {
  if (!hasDisplay())
    throw Error("there is no display for the window; `tensordesk run` and `tensordesk demo` need none");
  if (!script.empty()) requireReadable(script);
  QStringList paths;
  for (const std::string& file : files) paths.append(qString(file));
  runWindow([&](MainWindow& window) { window.open(paths, qString(script)); });
}

int showDemo(const std::string& folder) {
  if (folder.empty() && hasDisplay()) runWindow([](MainWindow& window) { window.openExample(); });
  const std::filesystem::path output = std::filesystem::absolute(folder.empty() ? "tensordesk-demo" : folder);
  Workspace workspace;
  const auto [waveform, spectrum] = addVibrationExample(workspace, output, {});
  saveFigure(figureOf(workspace, {waveform}, {}, {}), output / "waveform.png");
  saveFigure(figureOf(workspace, {spectrum}, {}, {}), output / "spectrum.png");
  saveFile(output / "spectrum.csv", plotOf(workspace, spectrum, {}).data.main());
  saveReport(workspace, output / "report.pdf");
  writeTextAtomically(output / "analysis.py", workspace.script());
  std::cout << "Wrote bearing.wav, waveform.png, spectrum.png, spectrum.csv, report.pdf and analysis.py to "
            << output.string() << "\n";
  return 0;
}

int runHeadless(const std::vector<std::string>& arguments) {
  requireReadable(arguments.at(0));
  std::vector<std::string> words = arguments;
  words.insert(words.begin(), "--");
  return runPython(words);
}

int drawForParent() {
  // The parent may have another Qt's plugins, or a screen's scale, in its environment.
  for (const QString& name : QProcessEnvironment::systemEnvironment().keys()) {
    if (name.startsWith("QT_")) qunsetenv(qPrintable(name));
  }
  qputenv("QT_QPA_PLATFORM", "offscreen");
  startQt();
  prepareForDrawing();
  serveDrawing(contentOf);
  return 0;
}

}  // namespace td
