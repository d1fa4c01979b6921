#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QProgressBar>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/base/text.h"
#include "engine/runtime/runtime.h"
#include "engine/workspace/device_comparison.h"
#include "ui/common/errand.h"
#include "ui/common/widgets.h"
#include "ui/window/dialogs/dialogs.h"

namespace td {
namespace {

/// A row with fewer cells than there are headings has a reason as its last, which takes the rest of the row.
using Rows = std::vector<QStringList>;

/// A table whose rows take a while to find. Closing it stops the work.
class Findings : public QDialog {
 public:
  Findings(QWidget* window, const QString& title, const QStringList& headings, const QString& footnote,
           const std::function<Rows(const Progress&)>& find)
      : QDialog(window) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(title);
    setMinimumWidth(720);
    auto* grid = new QGridLayout;
    grid->setHorizontalSpacing(22);
    grid->setVerticalSpacing(10);
    grid->setColumnStretch(static_cast<int>(headings.size()) - 1, 1);
    for (int column = 0; column < headings.size(); ++column)
      grid->addWidget(plainLabel("muted", headings[column]), 0, column);
    auto* waiting = new QProgressBar;
    waiting->setRange(0, 0);
    waiting->setTextVisible(false);
    QLabel* note = wrappedLabel("muted");
    note->setText(footnote);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::close);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 14);
    layout->setSpacing(14);
    layout->addLayout(grid);
    layout->addWidget(waiting);
    layout->addStretch();
    layout->addWidget(note);
    layout->addWidget(buttons);

    const auto fill = [this, grid, waiting, columns = headings.size()](const Rows& rows) {
      waiting->hide();
      for (int row = 1; const QStringList& cells : rows) {
        for (int column = 0; column < cells.size(); ++column) {
          const bool last = column + 1 == cells.size();
          QLabel* cell =
              wrappedLabel(column == 0 ? "heading" : (last && cells.size() < columns ? "muted" : "cell"));
          cell->setText(cells[column]);
          cell->setWordWrap(last);
          cell->setMinimumWidth(0);
          cell->setAlignment(Qt::AlignLeft | Qt::AlignTop);
          grid->addWidget(cell, row, column, 1, last ? static_cast<int>(columns) - column : 1);
          cell->show();
        }
        ++row;
      }
      resize(width(), heightForWidth(width()));
    };
    finding_.start(
        title.toStdString(),
        [find, fill](const Progress& progress) { return [fill, rows = find(progress)] { fill(rows); }; },
        [fill](const Error& error) { fill({{"Failed", error.what()}}); }, computeJobs());
    show();
  }

 private:
  Errand finding_;
};

QStringList cellsOf(const DeviceSummary& device) {
  if (!device.whyUnavailable.empty())
    return {qString(device.name), qString("Unavailable: " + device.whyUnavailable)};
  std::vector<std::string> types;
  types.reserve(device.types.size());
  for (const DType type : device.types) types.emplace_back(nameOf(type));
  const Hardware hardware =
      device.name == hostDevice
          ? Hardware{"The processor, with " + counted(threadCount(), "thread"), memoryLimit()}
          : device.hardware;
  return {
      qString(device.name),
      qString(hardware.model + (hardware.software ? "\nSoftware: the processor stands in for a GPU" : "")),
      hardware.memory > 0 ? qString(byteText(static_cast<double>(hardware.memory))) : "not stated",
      qString(join(types, ", ") + (device.factorizes ? "" : "; no factorizations"))};
}

QStringList cellsOf(const DeviceTrial& trial) {
  if (!trial.refusal.empty()) return {qString(trial.device), qString(trial.refusal)};
  if (trial.device == hostDevice)
    return {qString(trial.device), durationText(trial.compute), "none", "none", "the reference"};
  return {qString(trial.device), durationText(trial.compute), durationText(trial.upload),
          durationText(trial.download),
          qString(fmt::format("{:.2g}, or {:.2g} of the largest value", trial.difference,
                              trial.relativeDifference))};
}

template <class Found>
Rows rowsOf(const std::vector<Found>& found) {
  Rows rows;
  for (const Found& each : found) rows.push_back(cellsOf(each));
  return rows;
}

}  // namespace

void showDevices(QWidget* window) {
  new Findings(window, "Devices", {"Device", "Model", "Memory", "Types"},
               "Choose a device for a step in its form, or for all new steps in the toolbar.",
               [](const Progress&) { return rowsOf(deviceSummaries()); });
}

void showComparison(Session& session, StepId id, QWidget* window) {
  new Findings(window, qString(session.document().steps.at(id)->name + " on each device"),
               {"Device", "Computing", "To the device", "From it", "Largest difference from the CPU"},
               "Work that takes under a second is run twice, and its second time is shown.",
               [workspace = session.sharedWorkspace(), id](const Progress& progress) {
                 return rowsOf(compareDevices(*workspace, id, Origin::window, progress));
               });
}

}  // namespace td
