#include "ui/window/file_actions.h"

#include <QFileDialog>
#include <QSettings>
#include <QStandardPaths>

#include "engine/base/text.h"
#include "engine/io/atomic_write.h"
#include "engine/io/file_format.h"
#include "ui/common/widgets.h"
#include "ui/window/example.h"

namespace td {
namespace {

QString patternsOf(const FileFormat& format) {
  return qString("*" + join(format.extensions, " *"));
}

QFileDialog* showDialog(QWidget* window, const QString& title, const QStringList& filters,
                        QFileDialog::FileMode mode) {
  const QStringList recent = FileActions::recentFiles();
  auto* dialog = new QFileDialog(window, title, recent.isEmpty() ? QString() : QFileInfo(recent[0]).path());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setNameFilters(filters);
  dialog->setFileMode(mode);
  dialog->setAcceptMode(mode == QFileDialog::AnyFile ? QFileDialog::AcceptSave : QFileDialog::AcceptOpen);
  QTimer::singleShot(0, dialog,
                     qOverload<>(&QFileDialog::open));  // Once the caller has finished setting it up.
  return dialog;
}

void remember(const QString& path) {
  QStringList recent = FileActions::recentFiles();
  recent.prepend(QFileInfo(path).absoluteFilePath());
  recent.removeDuplicates();
  QSettings().setValue("recentFiles", recent.mid(0, 10));
}

}  // namespace

FileActions::FileActions(Session& session, QWidget* window)
    : QObject(window), session_(session), window_(window) {}

QStringList FileActions::recentFiles() {
  return QSettings().value("recentFiles").toStringList();
}

void FileActions::chooseFiles() {
  QStringList all;
  QStringList filters;
  for (const FileFormat* format : formats().all()) {
    all.append(patternsOf(*format));
    filters.append(qString(format->name) + " (" + all.back() + ")");
  }
  filters.prepend("All data (" + all.join(' ') + ")");
  connect(showDialog(window_, "Open", filters, QFileDialog::ExistingFiles), &QFileDialog::filesSelected, this,
          [this](const QStringList& paths) { open(paths); });
}

void FileActions::selectNewest() {
  const Steps& steps = session_.document().steps;
  if (!steps.empty()) session_.select(session_.mainOutput(steps.rbegin()->first));
}

void FileActions::open(const QStringList& paths, const std::function<void()>& then) {
  if (paths.isEmpty()) return then ? then() : void();
  const auto read = [path = paths[0].toStdString()](Workspace& workspace, const Progress& progress) {
    Step step = fileStep({{"path", path}}, progress);
    progress.check();
    workspace.addAndPlot(std::move(step));
  };
  session_.inBackground("Open " + QFileInfo(paths[0]).fileName(), read,
                        [this, paths, then](const QString& error) {
                          if (error.isEmpty()) {
                            remember(paths[0]);
                            selectNewest();
                          } else {
                            Q_EMIT session_.failed(error);
                          }
                          open(paths.mid(1), then);
                        });
}

void FileActions::openExample() {
  const std::string folder = QStandardPaths::writableLocation(QStandardPaths::CacheLocation).toStdString();
  session_.inBackground(
      "Generate the example",
      [folder](Workspace& workspace, const Progress& progress) { addExample(workspace, folder, progress); },
      [this](const QString& error) {
        if (!error.isEmpty()) return Q_EMIT session_.failed(error);
        selectNewest();
        if (const Steps& steps = session_.document().steps; !steps.empty()) exported_.insert(*steps.rbegin());
      });
}

void FileActions::chooseAndSave(const QString& title, const QString& suggestedName,
                                const QStringList& filters, const Writer& write,
                                const std::function<void()>& then) {
  QFileDialog* dialog = showDialog(window_, title, filters, QFileDialog::AnyFile);
  const auto useSuffixOf = [dialog](const QString& filter) {
    dialog->setDefaultSuffix(filter.section("*.", 1, 1).remove(' ').remove(')'));
  };
  useSuffixOf(filters[0]);
  dialog->selectFile(QString(suggestedName).replace('/', '_').replace('.', '_'));
  connect(dialog, &QFileDialog::filterSelected, dialog, useSuffixOf);
  connect(dialog, &QFileDialog::fileSelected, this, [this, write, then](const QString& path) {
    const auto warnings = std::make_shared<std::vector<std::string>>();
    const auto work = [write, warnings, file = path.toStdString()](Workspace& workspace,
                                                                   const Progress& progress) {
      write(workspace, file, progress);
      *warnings = progress.warnings();
    };
    session_.inBackground("Save " + QFileInfo(path).fileName(), work,
                          [this, path, warnings, then](const QString& error) {
                            if (!error.isEmpty()) return Q_EMIT session_.failed(error);
                            Q_EMIT session_.remarked("Saved " + path);
                            if (then) then();
                            if (!warnings->empty())
                              Q_EMIT session_.failed("Saved, but " + qString(join(*warnings, "; ")));
                          });
  });
}

void FileActions::savePlot(ViewId id) {
  const Output source = session_.document().views.at(id)->source;
  chooseAndSave("Save plot", qString(session_.document().steps.at(source.step)->nameOfOutput(source.index)),
                {"PNG image (*.png)"},
                [id](Workspace& workspace, const std::string& path, const Progress& progress) {
                  saveFigure(workspace.figure(id, [&] { progress.check(); }).savedAs(path));
                  workspace.noteFigure(id, path);
                });
}

void FileActions::exportData(Output output) {
  QStringList filters;
  for (const FileFormat* format : formats().all()) {
    // The format that holds any tensor comes first.
    if (format->write)
      filters.insert(format->extensions[0] == ".npy" ? 0 : filters.size(),
                     qString(format->name) + " (" + patternsOf(*format) + ")");
  }
  chooseAndSave("Export data", qString(session_.document().steps.at(output.step)->nameOfOutput(output.index)),
                filters, [output](Workspace& workspace, const std::string& path, const Progress& progress) {
                  saveFile(path,
                           workspace.results().wait(output.step, [&] { progress.check(); })->at(output.index),
                           progress);
                  workspace.noteExport(output, path);
                });
}

bool FileActions::isExported() const {
  return std::ranges::all_of(session_.document().steps, [&](const auto& entry) {
    return entry.second->isFile() ||
           (exported_.contains(entry.first) && exported_.at(entry.first) == entry.second);
  });
}

void FileActions::exportScript(const std::function<void()>& then) {
  const auto done = [this, then, steps = session_.document().steps] {
    exported_ = steps;
    if (then) then();
  };
  chooseAndSave(
      "Export script", "analysis", {"Python script (*.py)"},
      [](Workspace& workspace, const std::string& path, const Progress&) {
        writeTextAtomically(path, workspace.script());
      },
      done);
}

void FileActions::chooseScript(const std::function<void(const QString&)>& run) {
  connect(showDialog(window_, "Run script", {"Python script (*.py)"}, QFileDialog::ExistingFile),
          &QFileDialog::fileSelected, this, run);
}

}  // namespace td
