#include "ui/window/dialogs/form_dialog.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QKeyEvent>
#include <QPushButton>

namespace td {

FormDialog::FormDialog(QWidget* window, const QString& title, QSize size)
    : QDialog(window), body_(new QVBoxLayout(this)) {
  setAttribute(Qt::WA_DeleteOnClose);
  setWindowTitle(title);
  resize(size);
}

QPushButton* FormDialog::addButtons(const std::vector<Button>& buttons, const QString& leave) {
  auto* box = new QDialogButtonBox;
  QPushButton* button = nullptr;
  for (const auto& [text, action] : buttons) {
    button = new QPushButton(text);
    if (text == buttons.back().first) button->setObjectName("primary");
    connect(button, &QPushButton::clicked, this, action);
    box->addButton(button, QDialogButtonBox::ActionRole);
  }
  box->addButton(leave, QDialogButtonBox::RejectRole);
  connect(box, &QDialogButtonBox::rejected, this, &QDialog::reject);
  body_->addWidget(box);
  return button;
}

void FormDialog::keyPressEvent(QKeyEvent* event) {
  const bool enters = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
  if (!enters || qobject_cast<QPushButton*>(focusWidget())) QDialog::keyPressEvent(event);
}

}  // namespace td
