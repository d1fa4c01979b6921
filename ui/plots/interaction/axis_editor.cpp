#include "ui/plots/interaction/axis_editor.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QScreen>

#include "engine/base/literal.h"
#include "engine/workspace/suggestions/recalibration.h"
#include "ui/common/widgets.h"

namespace td {

void editAxis(Session& session, Output output, int axis, QWidget* parent, QPoint place) {
  const Description* data = session.snapshot().describe(output);
  if (!data || axis >= data->rank()) return;
  const Axis before = data->axes[axis];
  auto* popup = new QDialog(parent, Qt::Popup);
  popup->setObjectName("popup");
  popup->setAttribute(Qt::WA_DeleteOnClose);
  auto* form = new QFormLayout(popup);
  std::vector<QLineEdit*> fields;
  const auto add = [&](const char* name, const QString& label, const std::string& text) {
    auto* field = fields.emplace_back(new QLineEdit(qString(text)));
    field->setObjectName(name);
    field->setAccessibleName(label);
    form->addRow(label, field);
  };
  add("new_name", "Name", before.name);
  add("unit", "Unit", before.unit.text());
  if (before.isEven()) {
    add("start", "Start", fmt::format("{:.12g}", before.coordinate(0)));
    add("step", "Step", fmt::format("{:.12g}", before.spacing));
    add("fs", "or rate (Hz)", "");
  }
  QLabel* error = wrappedLabel("error");
  error->hide();
  form->addRow(error);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  form->addRow(buttons);

  QObject::connect(buttons, &QDialogButtonBox::rejected, popup, &QDialog::close);
  QObject::connect(buttons, &QDialogButtonBox::accepted, popup, [=, &session] {
    std::optional<StepId> calibrated;
    const std::optional<Error> refusal = session.tryEdit([&](Workspace& workspace) {
      Arguments changes;
      for (const QLineEdit* field : fields) {
        const std::string name = field->objectName().toStdString();
        const std::string text = field->text().trimmed().toStdString();
        if (field->isModified())
          changes[name] = name == "new_name" || name == "unit" ? Value(text) : parseEntry(text);
      }
      if (!changes.empty()) calibrated = recalibrate(workspace, output, axis, changes, Origin::window);
    });
    showText(error, refusal ? refusal->what() : "");
    if (calibrated) session.select(Output{*calibrated});
    if (error->isHidden()) popup->close();
  });
  popup->adjustSize();
  const QRect screen = parent->screen()->availableGeometry();
  popup->move(std::max(std::min(place.x(), screen.right() - popup->width()), screen.left()),
              std::max(std::min(place.y(), screen.bottom() - popup->height()), screen.top()));
  popup->show();
  fields[0]->setFocus();
  fields[0]->selectAll();
}

}  // namespace td
