#pragma once

#include <QComboBox>

#include "ui/common/errand.h"

namespace td {

/// A choice of device, in which one that cannot be used is greyed out and says why. Devices are only opened,
/// on a worker, when the user turns to it.
class DeviceBox : public QComboBox {
  Q_OBJECT

 public:
  /// `judge` throws the reason why a working device will not do here.
  explicit DeviceBox(std::function<void(const std::string&)> judge = {});

  void present(const std::string& device);
  void showPopup() override;

 Q_SIGNALS:
  void chosen(const std::string& device);

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  void examine();
  void showReasons(bool opened);

  std::function<void(const std::string&)> judge_;
  Errand opening_;
};

}  // namespace td
