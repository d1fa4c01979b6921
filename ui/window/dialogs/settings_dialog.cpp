#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QSettings>
#include <QSpinBox>

#include "engine/base/memory.h"
#include "engine/base/parallel.h"
#include "engine/base/thread_budget.h"
#include "ui/common/device_box.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/window/dialogs/dialogs.h"

namespace td {
namespace {

constexpr int leastMebibytes = 256;

/// What the engine allows by itself, which a setting can only lower.
int mostMebibytes() {
  static const std::int64_t bytes = memoryLimit();
  return static_cast<int>(bytes >> 20);
}

}  // namespace

std::string defaultDevice() {
  return QSettings().value("device", hostDevice).toString().toStdString();
}

void applySettings() {
  const QSettings settings;
  static const Theme* applied = nullptr;
  const Theme& theme = settings.value("darkTheme").toBool() ? darkTheme() : lightTheme();
  if (std::exchange(applied, &theme) != &theme) applyTheme(theme);
  if (const int threads = settings.value("threads", coreCount()).toInt(); threads != threadCount())
    setThreadCount(threads);
  const int budget = std::max(settings.value("memoryMiB", mostMebibytes()).toInt(), leastMebibytes);
  setMemoryLimit(std::int64_t{std::min(budget, mostMebibytes())} << 20);
}

void showSettings(QWidget* window, const std::function<void()>& changed) {
  QDialog* dialog = newDialog(window, "Settings", {380, 0});
  auto* form = new QFormLayout(dialog);
  form->setContentsMargins(18, 16, 18, 14);
  form->setSpacing(10);
  const auto store = [changed](const char* key, const QVariant& value) {
    QSettings().setValue(key, value);
    applySettings();
    changed();
  };
  const auto add = [&](const QString& label, QWidget* editor, const QString& tip) {
    editor->setObjectName(label);
    editor->setAccessibleName(label);
    editor->setToolTip(tip);
    form->addRow(label, editor);
  };
  const auto number = [&](const char* key, int value, int least, int most, int step) {
    auto* box = new QSpinBox;
    box->setRange(least, most);
    box->setSingleStep(step);
    box->setValue(value);
    box->setKeyboardTracking(false);
    box->setButtonSymbols(QAbstractSpinBox::NoButtons);
    QObject::connect(box, &QSpinBox::valueChanged, dialog, [store, key](int now) { store(key, now); });
    return box;
  };

  auto* theme = new QComboBox;
  theme->addItems({"Light", "Dark"});
  theme->setCurrentIndex(currentTheme().dark ? 1 : 0);
  QObject::connect(theme, &QComboBox::activated, dialog,
                   [store](int index) { store("darkTheme", index == 1); });
  add("Theme", theme, "Plots follow it. Saved figures are always light.");
  QSpinBox* threads = number("threads", threadCount(), 1, coreCount(), 1);
  threads->setSuffix(QString(" of %1").arg(coreCount()));
  add("Threads", threads, "How many cores one computation may use.");
  QSpinBox* memory =
      number("memoryMiB", static_cast<int>(memoryLimit() >> 20), leastMebibytes, mostMebibytes(), 256);
  memory->setSuffix(" MiB");
  add("Memory budget", memory, "Work that needs more is refused. Half of it may hold results for later.");
  auto* device = new DeviceBox;
  device->present(defaultDevice());
  QObject::connect(device, &DeviceBox::chosen, dialog,
                   [store](const std::string& name) { store("device", qString(name)); });
  add("Default device", device, "Where new steps compute.");

  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::close);
  form->addRow(buttons);
  dialog->show();
}

}  // namespace td
