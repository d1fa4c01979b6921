#include <QBoxLayout>
#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTreeWidget>

#include "ui/common/widgets.h"
#include "ui/window/actions/export_actions.h"
#include "ui/window/dialogs/dialogs.h"
#include "ui/window/dialogs/form_dialog.h"

namespace td {
namespace {

Value textOrNone(const QString& text) {
  return text.trimmed().isEmpty() ? Value() : Value(text.toStdString());
}

/// What is entered belongs to the workspace, and is kept whether or not a report is saved.
class ReportDialog : public FormDialog {
 public:
  ReportDialog(Session& session, ExportActions& exports, QWidget* window)
      : FormDialog(window, "Write a report", {760, 600}),
        session_(session),
        options_(bindArguments(reportParameters(), session.document().report.value_or(Arguments()))) {
    const auto text = [&](const char* name) {
      return options_.at(name).isNone() ? QString() : qString(options_.at(name).text());
    };
    title_->setText(text("title"));
    title_->setPlaceholderText("After the first input");
    notes_->setPlainText(text("notes"));
    notes_->setPlaceholderText("What was measured, why, and what you conclude");
    notes_->setTabChangesFocus(true);
    paper_->addItems({"A4", "Letter"});
    paper_->setCurrentText(text("paper"));
    paper_->setMaximumWidth(120);
    auto* form = new QFormLayout;
    form->setSpacing(10);
    const auto add = [&](const QString& label, QWidget* editor, QLayout* row = nullptr) {
      editor->setObjectName(label);
      editor->setAccessibleName(label);
      row ? form->addRow(label, row) : form->addRow(label, editor);
    };
    add("Title", title_);
    add("Notes", notes_);
    add("Sections", sections_, makeSections());
    add("Figures", figures_);
    add("Paper", paper_);
    fillFigures();
    body().addLayout(form);
    const auto save = [this, &exports] {
      store();
      exports.saveReport(this, [this] { close(); });
    };
    addButtons({{"Save…", save}});
    connect(this, &QDialog::finished, this, &ReportDialog::store);
  }

 private:
  QLayout* makeSections() {
    static const std::map<std::string, QString> titles{{"notes", "Notes"},
                                                       {"inputs", "Inputs, with their SHA-256"},
                                                       {"figures", "Figures"},
                                                       {"results", "Key results"},
                                                       {"steps", "Steps, with every parameter"},
                                                       {"versions", "Software versions"},
                                                       {"script", "The script that reproduces it"}};
    const Value::List& chosen = options_.at("sections").list();
    Value::List all = chosen;
    std::ranges::copy_if(std::ranges::find(reportParameters(), "sections", &Parameter::name)->choices,
                         std::back_inserter(all),
                         [&](const Value& name) { return std::ranges::count(chosen, name) == 0; });
    for (const Value& name : all) {
      auto* item = new QListWidgetItem(titles.at(name.text()), sections_);
      item->setSizeHint({0, rowHeight_});
      item->setData(Qt::UserRole, qString(name.text()));
      item->setCheckState(std::ranges::count(chosen, name) > 0 ? Qt::Checked : Qt::Unchecked);
    }
    sections_->setDragDropMode(QAbstractItemView::InternalMove);
    sections_->setCurrentRow(0);
    sections_->setFixedHeight(sections_->count() * rowHeight_ + 4);
    auto* moves = new QVBoxLayout;
    for (const auto& [text, change] : {std::pair("Move up", -1), {"Move down", 1}}) {
      auto* button = new QPushButton(text);
      connect(button, &QPushButton::clicked, this, [this, change = change] {
        const int from = std::max(sections_->currentRow(), 0);
        const int to = std::clamp(from + change, 0, sections_->count() - 1);
        sections_->insertItem(to, sections_->takeItem(from));
        sections_->setCurrentRow(to);
      });
      moves->addWidget(button);
    }
    moves->addStretch();
    auto* row = new QHBoxLayout;
    row->addWidget(sections_, 1);
    row->addLayout(moves);
    return row;
  }

  void fillFigures() {
    figures_->setHeaderLabels({"Plot", "Caption (double-click or F2 to write your own)"});
    figures_->setRootIsDecorated(false);
    figures_->setColumnWidth(0, 190);
    figures_->setEditTriggers(QAbstractItemView::NoEditTriggers);
    const auto edit = [this] {
      if (figures_->currentItem()) figures_->editItem(figures_->currentItem(), 1);
    };
    connect(figures_, &QTreeWidget::itemDoubleClicked, this, edit);
    figures_->addAction("Edit the caption", Qt::Key_F2, this, edit);
    for (const auto& [id, view] : session_.document().views) {
      const Value& caption = lookUp(view->options, "caption");
      const Value& title = lookUp(view->options, "title");
      const std::string name =
          session_.document().steps.at(view->source.step)->nameOfOutput(view->source.index);
      auto* item = new QTreeWidgetItem(figures_, {qString(title.isNone() ? name : title.text()),
                                                  caption.isNone() ? QString() : qString(caption.text())});
      item->setSizeHint(0, {0, rowHeight_});
      item->setFlags(item->flags() | Qt::ItemIsEditable);
      item->setCheckState(0, lookUp(view->options, "in_report") == false ? Qt::Unchecked : Qt::Checked);
      views_.push_back(id);
    }
  }

  void store() {
    Value::List sections;
    for (int row = 0; row < sections_->count(); ++row) {
      const QListWidgetItem* item = sections_->item(row);
      if (item->checkState() == Qt::Checked)
        sections.emplace_back(item->data(Qt::UserRole).toString().toStdString());
    }
    session_.edit([&](Workspace& workspace) {
      workspace.together([&] {
        const Arguments entered{{"title", textOrNone(title_->text())},
                                {"notes", textOrNone(notes_->toPlainText())},
                                {"sections", sections},
                                {"paper", paper_->currentText().toStdString()}};
        workspace.editReport(differing(entered, bindArguments(reportParameters(), workspace.reportOptions())),
                             Origin::window);
        for (int row = 0; const ViewId id : views_) {
          const QTreeWidgetItem* item = figures_->topLevelItem(row++);
          const Arguments options{{"caption", textOrNone(item->text(1))},
                                  {"in_report", item->checkState(0) == Qt::Checked}};
          workspace.edit(
              EditView{id, differing(options, bindArguments(viewParameters(), workspace.view(id)->options))},
              Origin::window);
        }
      });
    });
  }

  static Arguments differing(Arguments entered, const Arguments& known) {
    std::erase_if(entered, [&](const auto& entry) { return known.at(entry.first) == entry.second; });
    return entered;
  }

  Session& session_;
  Arguments options_;
  int rowHeight_ = fontMetrics().height() + 8;
  std::vector<ViewId> views_;
  QLineEdit* title_ = new QLineEdit;
  QPlainTextEdit* notes_ = new QPlainTextEdit;
  QListWidget* sections_ = new QListWidget;
  QTreeWidget* figures_ = new QTreeWidget;
  QComboBox* paper_ = new QComboBox;
};

}  // namespace

void showReportExport(Session& session, ExportActions& exports, QWidget* window) {
  (new ReportDialog(session, exports, window))->open();
}

}  // namespace td
