#pragma once

#include <QDialog>
#include <functional>

class QDialogButtonBox;
class QVBoxLayout;

namespace td {

/// A dialog with a row of buttons beneath its fields. Enter in a field applies its value, and presses no
/// button.
class FormDialog : public QDialog {
 public:
  FormDialog(QWidget* window, const QString& title, QSize size);

 protected:
  QVBoxLayout& body() const { return *body_; }
  QPushButton* addButton(const QString& text, const std::function<void()>& action, bool primary = false);
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QVBoxLayout* body_;
  QDialogButtonBox* buttons_;
};

}  // namespace td
