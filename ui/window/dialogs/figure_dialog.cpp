#include <QBoxLayout>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QPainter>

#include "engine/publish/figure.h"
#include "ui/common/errand.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/panels/field.h"
#include "ui/panels/view_form.h"
#include "ui/window/actions/export_actions.h"
#include "ui/window/dialogs/dialogs.h"
#include "ui/window/dialogs/form_dialog.h"

namespace td {
namespace {

/// A picture as large as it fits.
class Sheet : public QWidget {
 public:
  void present(QImage image) {
    image_ = std::move(image);
    update();
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    painter.fillRect(rect(), currentTheme().border);
    if (image_.isNull()) return;
    QRect place({}, image_.size().scaled(size() - QSize(28, 28), Qt::KeepAspectRatio));
    place.moveCenter(rect().center());
    painter.drawImage(place, image_.scaled(place.size() * devicePixelRatioF(), Qt::IgnoreAspectRatio,
                                           Qt::SmoothTransformation));
  }

 private:
  QImage image_;
};

class FigureDialog : public FormDialog {
 public:
  FigureDialog(Session& session, ExportActions& exports, std::vector<ViewId> views, QWidget* window)
      : FormDialog(window, "Export a figure", {1040, 620}), session_(session), views_(std::move(views)) {
    sheet_->setObjectName("preview");
    sheet_->setAccessibleName("Preview");
    auto* preview = new QVBoxLayout;
    preview->addWidget(sheet_, 1);
    preview->addWidget(error_);
    preview->addWidget(summary_);
    error_->hide();
    auto* columns = new QHBoxLayout;
    columns->setSpacing(12);
    columns->addLayout(preview, 1);
    columns->addWidget(makeSettings());
    body().addLayout(columns, 1);

    const auto copy = [this, &exports] {
      if (isSettled()) exports.copyFigure(views_, options_);
    };
    const auto save = [this, &exports] {
      if (isSettled()) exports.saveFigure(views_, options_, this, [this] { close(); });
    };
    addButtons({{"Copy", copy}, {"Save…", save}});
    connect(&session_, &Session::edited, this, &FigureDialog::redraw);
    redraw();
  }

 private:
  /// Otherwise the field whose value was refused gets the focus.
  bool isSettled() {
    for (QWidget* editor : findChildren<QWidget*>()) {
      if (!editor->isVisible() || !editor->property("invalid").toBool()) continue;
      editor->setFocus();
      return false;
    }
    return true;
  }

  QWidget* makeSettings() {
    QVBoxLayout* page = newFormPage();
    page->addWidget(plainLabel("heading", "Page"));
    QGridLayout* form = newFormIn(page);
    for (const Parameter& parameter : figureParameters()) {
      if (parameter.name == "columns" && views_.size() == 1) continue;
      auto* field = new Field(parameter, nullptr, form);
      if (parameter.name == "size_mm") field->setHint("width, height");
      field->present(parameter.fallback);
      connect(field, &Field::entered, this, [this, field](const Value& value) { enter(*field, value); });
    }
    if (views_.size() > 1) {
      auto* chooser = new QComboBox;
      chooser->setAccessibleName("Plot to edit");
      for (const ViewId id : views_)
        chooser->addItem(qString(session_.document().nameOf(session_.document().views.at(id)->source)));
      connect(chooser, &QComboBox::activated, this,
              [this](int index) { session_.setView(views_.at(index)); });
      addFormRow(form, "Plot to edit", chooser);
    }
    session_.setView(views_.at(0));

    auto* settings = new QWidget;
    settings->setFixedWidth(320);
    auto* layout = new QVBoxLayout(settings);
    layout->setContentsMargins({});
    layout->addWidget(page->parentWidget());
    layout->addWidget(new ViewForm(session_, {"title", "show_title", "x_label", "y_label", "color_label",
                                              "x_range", "y_range", "color_range", "legend", "labels",
                                              "colors", "color_map", "font_size"}),
                      1);
    return settings;
  }

  void enter(Field& field, const Value& value) {
    try {
      const Arguments changed =
          checkedArguments(figureParameters(), overlaid(options_, {{field.name(), value}}));
      figureOf(std::vector<Plot>(views_.size()), changed);
      options_ = changed;
      field.present(value);
      redraw();
    } catch (const Error& error) {
      field.showError(error);
    }
  }

  void redraw() {
    const auto work = [this, workspace = session_.sharedWorkspace(), views = views_,
                       options = options_](const Progress& progress) {
      Figure figure = figureOf(*workspace, views, options, progress);
      const QSizeF inches = QSizeF(figure.widthMillimetres, figure.heightMillimetres) / millimetresPerInch;
      const QSize dots = (inches * figure.dotsPerInch).toSize();
      const QString summary =
          qString(fmt::format("{:g} × {:g} mm. As a PNG, {} × {} pixels.", figure.widthMillimetres,
                              figure.heightMillimetres, dots.width(), dots.height()));
      figure.dotsPerInch = 1600 / std::max(inches.width(), inches.height());
      return [this, summary,
              image = QImage::fromData(QByteArray::fromStdString(drawn({".png", {figure}}, progress)))] {
        sheet_->present(image);
        summary_->setText(summary);
        error_->hide();
      };
    };
    summary_->setText("Drawing…");
    drawing_.start("Preview the figure", work, [this](const Error& error) {
      summary_->clear();
      showText(error_, error.what());
    });
  }

  Session& session_;
  std::vector<ViewId> views_;
  Arguments options_;
  Sheet* sheet_ = new Sheet;
  QLabel* summary_ = plainLabel("muted");
  QLabel* error_ = wrappedLabel("error");
  Errand drawing_;
};

}  // namespace

void showFigureExport(Session& session, ExportActions& exports, const std::vector<ViewId>& views,
                      QWidget* window) {
  if (std::ranges::all_of(views, [&](ViewId id) { return session.document().views.contains(id); }))
    (new FigureDialog(session, exports, views, window))->open();
}

}  // namespace td
