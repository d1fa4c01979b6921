#pragma once

#include <QDialog>
#include <functional>

class QVBoxLayout;

namespace td {

/// A dialog with a row of buttons beneath its fields. Enter in a field applies its value, and presses no
/// button.
class FormDialog : public QDialog {
 public:
  FormDialog(QWidget* window, const QString& title, QSize size);

 protected:
  using Button = std::pair<QString, std::function<void()>>;

  QVBoxLayout& body() const { return *body_; }
  /// Beneath all that the body holds. The last is the main one, and is returned.
  QPushButton* addButtons(const std::vector<Button>& buttons, const QString& leave = "Close");
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QVBoxLayout* body_;
};

}  // namespace td
