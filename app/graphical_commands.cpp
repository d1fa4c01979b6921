// The commands that may draw.
#include <QApplication>
#include <QDeadlineTimer>
#include <QLoggingCategory>
#include <QSettings>
#include <QThread>
#include <iostream>
#include <thread>

#include "app/commands.h"
#include "app/python/embedded.h"
#include "engine/io/atomic_write.h"
#include "engine/io/file_format.h"
#include "engine/io/input_file.h"
#include "ui/common/widgets.h"
#include "ui/plots/figure_writer.h"
#include "ui/window/example.h"
#include "ui/window/main_window.h"

namespace td {
namespace {

bool hasDisplay() {
  return !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
         !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
}

/// The application is never destroyed: see `leave`.
void startQt(bool offscreen) {
  static std::array<const char*, 4> arguments{"tensordesk", "-platform", "offscreen", nullptr};
  static int count = offscreen ? 3 : 1;
  // Qt would otherwise complain on machines without a desktop session.
  if (offscreen && qEnvironmentVariableIsEmpty("XDG_RUNTIME_DIR"))
    QLoggingCategory::setFilterRules("default.warning=false");
  if (!qApp) new QApplication(count, const_cast<char**>(arguments.data()));
}

/// Qt starts only if a figure is saved, so that other scripts start sooner.
void drawFiguresOffscreen() {
  setFigureWriter([mainThread = std::this_thread::get_id()](const FigureRequest& request) {
    if (std::this_thread::get_id() != mainThread)
      throw UnsupportedError("without a window, only the main thread can save figures");
    startQt(true);
    writeFigure(request);
  });
}

[[noreturn]] void runWindow(const std::function<void(MainWindow&)>& begin) {
  startQt(false);
  prepareApplication();
  const auto workspace = std::make_shared<Workspace>();
  const auto interpreter = makeInterpreter(workspace);
  MainWindow window(workspace, *interpreter);
  window.show();
  begin(window);
  const int status = QApplication::exec();
  QSettings().sync();
  interpreter->interrupt();
  interpreter->finish();
  // Long enough to flush files, but quitting does not wait for a library call.
  for (const QDeadlineTimer deadline(1000);
       interpreter->status() == Interpreter::Status::busy && !deadline.hasExpired();)
    QThread::msleep(5);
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
  drawFiguresOffscreen();
  Workspace workspace;
  const auto [waveform, spectrum] = addVibrationExample(workspace, output, {});
  saveFigure(workspace.figure(waveform).savedAs(output / "waveform.png"));
  saveFigure(workspace.figure(spectrum).savedAs(output / "spectrum.png"));
  saveFile(output / "spectrum.csv", workspace.figure(spectrum).data.main());
  writeTextAtomically(output / "analysis.py", workspace.script());
  std::cout << "Wrote bearing.wav, waveform.png, spectrum.png, spectrum.csv and analysis.py to "
            << output.string() << "\n";
  return 0;
}

int runHeadless(const std::vector<std::string>& arguments) {
  requireReadable(arguments.at(0));
  drawFiguresOffscreen();
  return runScript(arguments);
}

}  // namespace td
