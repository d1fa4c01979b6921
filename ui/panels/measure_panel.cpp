#include "ui/panels/measure_panel.h"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QTreeWidget>
#include <QVBoxLayout>

#include "engine/io/spreadsheet.h"
#include "engine/tensor/units/conversion.h"
#include "engine/workspace/kept_results.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

QString figureText(double value, const Unit& unit) {
  if (std::isnan(value)) return "none";
  const auto [prefixed, factor] = withSuitedPrefix(unit, std::abs(value));
  const bool isLevel = unit.text().starts_with("dB");
  // A frequency needs its digits beside a carrier.
  const int digits = unit.inHertz() ? (std::abs(value) >= 1e6 ? 8 : 5) : 4;
  return (QString::number(value / factor, isLevel ? 'f' : 'g', isLevel ? 1 : digits).replace('-', "−") + " " +
          qString(prefixed.text()))
      .trimmed();
}

QTreeWidget* newList(const QString& name, const QStringList& headings) {
  auto* list = new QTreeWidget;
  list->setObjectName(name);
  list->setAccessibleName(name);
  list->setHeaderLabels(headings);
  list->setRootIsDecorated(false);
  list->setUniformRowHeights(true);
  list->setTextElideMode(Qt::ElideMiddle);
  list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  list->header()->setMinimumSectionSize(16);
  list->header()->setStretchLastSection(false);  // A number that is cut would read as another.
  list->setIconSize({13, 13});
  list->setContextMenuPolicy(Qt::ActionsContextMenu);
  auto* copy = list->addAction("Copy all", QKeySequence::Copy, list, [list] {
    QStringList lines;
    for (int row = -1; row < list->topLevelItemCount(); ++row) {
      QStringList cells;
      for (int column = 0; column < list->columnCount(); ++column) {
        const QString text = (row < 0 ? list->headerItem() : list->topLevelItem(row))->text(column);
        cells << qString(inertCell(text.toStdString()));
      }
      lines << cells.join('\t');
    }
    QApplication::clipboard()->setText(lines.join('\n'));
  });
  copy->setShortcutContext(Qt::WidgetShortcut);
  return list;
}

/// As high as a few of its rows, and out of sight without any.
void fitList(QTreeWidget* list) {
  const int rows = std::min(list->topLevelItemCount(), 5);
  list->setVisible(rows > 0);
  if (rows > 0)
    list->setFixedHeight(list->header()->sizeHint().height() + rows * list->sizeHintForRow(0) + 4);
}

}  // namespace

MeasurePanel::MeasurePanel(Session& session)
    : session_(session),
      heading_(wrappedLabel("heading")),
      remark_(wrappedLabel("muted")),
      table_(newList("Figures", {})),
      labelling_(new QLineEdit),
      tuning_(new QPushButton("Tune to the box")),
      kept_(newList("Kept results", {"Kept", "Value", ""})),
      labels_(newList("Labels", {"Label", "Where"})) {
  setObjectName("form");
  setAttribute(Qt::WA_StyledBackground);
  setFocusProxy(table_);
  table_->setProperty("measured", true);
  labelling_->setObjectName("label");
  labelling_->setAccessibleName("Label for the selection");
  labelling_->setPlaceholderText("Label the selection, and press Enter");
  tuning_->setToolTip("Adds steps that cut the box out of the signal, as complex samples at a lower rate");
  for (QTreeWidget* list : {kept_, labels_}) list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(8, 8, 4, 8);
  layout->setSpacing(6);
  for (QWidget* widget :
       std::initializer_list<QWidget*>{heading_, remark_, table_, labelling_, tuning_, labels_, kept_})
    layout->addWidget(widget, widget == table_ ? 1 : 0);

  connect(table_, &QTreeWidget::itemClicked, this, [this](QTreeWidgetItem* item, int column) {
    if (column == 0) keep(table_->indexOfTopLevelItem(item));
  });
  table_->addAction("Keep as a result", Qt::Key_Return, this, [this] { keep(table_->currentIndex().row()); })
      ->setShortcutContext(Qt::WidgetShortcut);
  connect(labelling_, &QLineEdit::returnPressed, this, &MeasurePanel::label);
  connect(tuning_, &QPushButton::clicked, this, [this] {
    std::optional<StepId> added;
    session_.edit([&, subject = subject_](Workspace& workspace) {
      if (subject && subject->band) added = addCut(workspace, subject->source, subject->cut);
    });
    if (added) session_.select(Output{*added});
  });
  const auto showLimits = [this](QTreeWidgetItem* item) {
    session_.select(Output{keptRows_.at(kept_->indexOfTopLevelItem(item))});
    Q_EMIT session_.stepSettingsRequested();
  };
  const auto goTo = [this](QTreeWidgetItem* item) { goToLabel(labels_->indexOfTopLevelItem(item)); };
  for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated}) {
    connect(kept_, signal, this, showLimits);
    connect(labels_, signal, this, goTo);
  }
  labels_
      ->addAction("Remove the label", QKeySequence::Delete, this,
                  [this] {
                    const int row = labels_->currentIndex().row();
                    if (row >= 0 && subject_)
                      session_.edit([drawn = subject_->drawn, entry = annotations_.at(row).entry](
                                        Workspace& workspace) { removeLabel(workspace, drawn, entry); });
                  })
      ->setShortcutContext(Qt::WidgetShortcut);
  connect(&session_, &Session::changed, this, &MeasurePanel::follow);
  connect(&session_, &Session::viewChanged, &session_, &Session::wake);
}

void MeasurePanel::follow() {
  // Nothing is read for a panel that is behind another.
  if (visibleRegion().isEmpty()) {
    if (measuring_.isBusy()) data_.reset();
    return measuring_.stop();
  }
  subject_.reset();
  const std::optional<ViewId> view = session_.view();
  const std::optional<Error> refusal = refusalOf([&] {
    if (!view) throw InputError("plot something to measure it");
    subject_.emplace(session_.snapshot(), *session_.document().views.at(*view), session_.selection());
  });
  labelling_->setVisible(subject_ && subject_->span);
  tuning_->setVisible(subject_ && subject_->band && !subject_->cut.empty());
  showText(heading_, subject_ ? qString(session_.document().nameOf(subject_->source) +
                                        (subject_->extent.empty() ? "" : ", " + subject_->extent))
                              : "");
  showKept();
  showLabels();
  if (!refusal) return measure();
  measuring_.stop();
  data_.reset();
  showFigures({});
  showText(remark_, "No figures: " + qString(refusal->reason()) + ".");
}

void MeasurePanel::measure() {
  if (!subject_) return;
  const Output source = subject_->source;
  const Results results = session_.snapshot().status(source.step).state == JobState::done
                              ? session_.resultsOf(source.step)
                              : nullptr;
  if (results && results == data_.lock() && subject_->measurements == measurements_ &&
      source == measuredOutput_) {
    if (measuring_.elapsed() > 0.3)
      showText(remark_, QString("Measuring, %1 %").arg(qRound(100 * measuring_.fraction())));
    return;
  }
  const bool isRenewal = results && session_.snapshot().status(source.step).isLive &&
                         source == measuredOutput_ && !figures_.empty();
  constexpr int timeToRead = 400;  // Milliseconds.
  if (isRenewal && (measuring_.isBusy() || !sinceMeasured_.hasExpired(timeToRead))) return session_.wake();
  sinceMeasured_.start();
  // The last figures stay, greyed, so that a drag does not flicker.
  table_->setEnabled(isRenewal);
  measuring_.stop();
  std::tie(data_, measurements_, measuredOutput_) = std::tuple(results, subject_->measurements, source);
  if (!results) return showText(remark_, "Its step has no result yet.");
  const auto work = [this, results, source, measurements = measurements_,
                     hasRange = !subject_->extent.empty()](const Progress& progress) {
    return [this, hasRange, figures = measured(results->at(source.index), measurements, progress)] {
      showFigures(figures);
      showText(remark_, hasRange ? "" : "All of it. Drag with Shift to measure a part.");
    };
  };
  measuring_.start(
      "Measure", work,
      [this](const Error& error) {
        showFigures({});
        showText(remark_, "No figures: " + qString(error.what()) + ".");
      },
      results->at(source.index).array().isInFile() ? computeJobs() : displayJobs());
}

void MeasurePanel::showFigures(std::vector<MeasuredFigure> figures) {
  figures_ = std::move(figures);
  const int current = table_->currentIndex().row();
  table_->setEnabled(true);
  table_->clear();
  QStringList headings{"", ""};
  for (const MeasuredFigure& figure : figures_) {
    auto* item = new QTreeWidgetItem(table_, {"", qString(figure.title)});
    item->setIcon(0, icon("pin"));
    item->setToolTip(0, "Keep it as a result, for the report and for batches (Enter)");
    for (int column = 2; const auto& [element, value, unit] : figure.values) {
      if (column == headings.size()) headings << qString(element);
      item->setText(column++,
                    figure.output == "thd" ? figureText(100 * value, Unit("%")) : figureText(value, unit));
    }
  }
  table_->setColumnCount(static_cast<int>(headings.size()));
  table_->setHeaderLabels(headings);
  table_->setHeaderHidden(headings.size() <= 3);
  table_->setCurrentItem(table_->topLevelItem(current));
}

void MeasurePanel::keep(int row) {
  if (row < 0 || !table_->isEnabled()) return;
  const MeasuredFigure figure = figures_.at(row);
  session_.edit([&, source = measuredOutput_, measurement = measurements_.at(figure.measurement)](
                    Workspace& workspace) { keepFigure(workspace, source, measurement, figure.output); });
}

void MeasurePanel::showKept() {
  std::vector<std::pair<StepId, std::int64_t>> generations;
  for (const auto& [id, step] : session_.document().steps) {
    const StepStatus& status = session_.snapshot().status(id);
    if (isKept(*step))
      generations.emplace_back(
          id, status.state == JobState::done && session_.resultsOf(id) ? status.edition() : -1);
  }
  const bool isEdited =
      std::exchange(revision_, session_.snapshot().revision) != session_.snapshot().revision;
  if (std::exchange(keptGenerations_, generations) == generations && !isEdited) return;
  kept_->clear();
  keptRows_.clear();
  for (const auto& [id, generation] : generations) {
    const Step& step = *session_.document().steps.at(id);
    const Results results = generation < 0 ? nullptr : session_.resultsOf(id);
    for (const KeptResult& row : results ? keptResultsOf(step, *results)
                                         : std::vector<KeptResult>{{step.name, std::nan(""), {}, {}, {}}}) {
      auto* item =
          new QTreeWidgetItem(kept_, {qString(row.name), figureText(row.value, row.unit), row.verdict()});
      item->setForeground(2, row.passed == false ? currentTheme().error : currentTheme().lines[2]);
      item->setToolTip(0, plainTip(qString(row.name + "\n" +
                                           (row.limits.empty() ? "Click to give it limits" : row.limits))));
      keptRows_.push_back(id);
    }
  }
  fitList(kept_);
}

void MeasurePanel::showLabels() {
  constexpr std::size_t mostListed = 1000;
  const Description* data = subject_ ? session_.snapshot().describe(subject_->drawn) : nullptr;
  std::vector<Annotation> annotations = data ? annotationsOf(*data) : std::vector<Annotation>();
  annotations.resize(std::min(annotations.size(), mostListed));
  if (!std::ranges::equal(annotations, annotations_, {}, &Annotation::entry, &Annotation::entry)) {
    annotations_ = std::move(annotations);
    labels_->clear();
    const Unit unit = data && data->rank() > 0 ? data->axes[annotatedAxis(*data)].unit : Unit();
    for (const Annotation& each : annotations_)
      new QTreeWidgetItem(labels_, {qString(each.label), figureText(each.start, unit)});
  }
  fitList(labels_);
}

void MeasurePanel::label() {
  const std::string text = labelling_->text().trimmed().toStdString();
  if (!subject_ || text.empty()) return;
  const Range span = subject_->span.value_or(Range{});
  Value::Map entry{{"label", text}, {"start", span.low}, {"stop", span.high}};
  if (const std::optional<Range> band = subject_->band)
    entry.insert({{"low", band->low}, {"high", band->high}});
  labelling_->clear();
  session_.edit([&, drawn = subject_->drawn](Workspace& workspace) { addLabel(workspace, drawn, entry); });
}

void MeasurePanel::goToLabel(int row) {
  const std::optional<ViewId> view = session_.view();
  const Description* data = subject_ ? session_.snapshot().describe(subject_->drawn) : nullptr;
  if (!view || !data) return;
  const Annotation chosen = annotations_.at(row);
  const Axis& axis = data->axes[annotatedAxis(*data)];
  const double margin = std::max(chosen.stop - chosen.start,
                                 std::abs(axis.coordinate(axis.size - 1) - axis.coordinate(0)) / 200);
  session_.edit([&](Workspace& workspace) {
    workspace.edit(EditView{*view, {{"x_range", Value::List{chosen.start - margin, chosen.stop + margin}}}},
                   Origin::window);
  });
}

}  // namespace td
