#pragma once

#include "ui/common/session.h"

namespace td {

/// Writing figures, data, scripts and reports. Each asks for a file, and then runs as a job.
class ExportActions : public QObject {
  Q_OBJECT

 public:
  ExportActions(Session& session, QWidget* window);

  /// `options` are those of figureParameters. `chosen` is called once a file is chosen.
  void saveFigure(const std::vector<ViewId>& views, const Arguments& options, QWidget* parent,
                  const std::function<void()>& chosen);
  void copyFigure(const std::vector<ViewId>& views, const Arguments& options);
  void saveDataOf(ViewId id);
  void saveData(Output output);
  /// All outputs of a step.
  void saveModel(StepId id);
  void saveReport(QWidget* parent, const std::function<void()>& chosen);
  void saveScript();
  void saveText(const QString& script);

 private:
  using Writer = std::function<void(Workspace&, const std::string& path, const Progress&)>;

  QString nameOf(Output output) const;
  void chooseAndSave(const QString& title, const QString& suggestedName, const QStringList& filters,
                     const Writer& write, QWidget* parent = nullptr, const std::function<void()>& chosen = {},
                     JobQueue& queue = computeJobs());

  Session& session_;
  QWidget* window_;
};

}  // namespace td
