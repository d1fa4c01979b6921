#include "ui/common/device_box.h"

#include <QAbstractItemView>
#include <QStandardItemModel>
#include <QWheelEvent>

#include "engine/device/device.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

bool devicesAreOpened = false;

}  // namespace

DeviceBox::DeviceBox(std::function<void(const std::string&)> judge) : judge_(std::move(judge)) {
  setFocusPolicy(Qt::StrongFocus);
  setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
  setMinimumContentsLength(6);
  setMaxVisibleItems(20);
  view()->setTextElideMode(Qt::ElideRight);
  for (const Device* device : devices().all()) addItem(qString(device->name), qString(device->name));
  showReasons(false);
  connect(this, &QComboBox::activated, this,
          [this](int index) { Q_EMIT chosen(itemData(index).toString().toStdString()); });
}

void DeviceBox::present(const std::string& device) {
  if (findData(qString(device)) < 0) addItem(qString(device), qString(device));
  setCurrentIndex(findData(qString(device)));
}

void DeviceBox::showReasons(bool opened) {
  for (int index = 0; index < count(); ++index) {
    const QString name = itemData(index).toString();
    QString reason = opened || name == hostDevice ? "" : "looking…";
    try {
      const Device* device = devices().find(name.toStdString());
      if (opened) reason = qString(device ? device->whyUnavailable() : "not on this machine");
      if (opened && reason.isEmpty() && judge_) judge_(device->name);
    } catch (const UnsupportedError& error) {
      reason = error.what();
    } catch (const Error&) {
      reason.clear();  // The step fits no device, which is for its own fields to explain.
    }
    QStandardItem* item = static_cast<QStandardItemModel*>(model())->item(index);
    item->setEnabled(reason.isEmpty());
    item->setText(reason.isEmpty() || (!opened && !opening_.isBusy()) ? name : name + "  –  " + reason);
    item->setToolTip(plainTip(reason));
  }
  view()->setMinimumWidth(
      opened || opening_.isBusy() ? std::min(opened ? view()->sizeHintForColumn(0) + 12 : 480, 480) : 0);
}

void DeviceBox::examine() {
  if (devicesAreOpened) return showReasons(true);
  if (opening_.isBusy()) return;
  opening_.start("Open the devices", [this](const Progress&) {
    usableDevices();
    return [this] {
      devicesAreOpened = true;
      showReasons(true);
    };
  });
  showReasons(false);
}

void DeviceBox::showPopup() {
  examine();
  QComboBox::showPopup();
}

void DeviceBox::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Down || event->key() == Qt::Key_Up) return showPopup();
  QComboBox::keyPressEvent(event);
}

/// The wheel scrolls the form, and never changes a device by accident.
void DeviceBox::wheelEvent(QWheelEvent* event) {
  event->ignore();
}

}  // namespace td
