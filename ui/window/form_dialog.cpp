#include "ui/window/form_dialog.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QKeyEvent>
#include <QPushButton>

namespace td {

FormDialog::FormDialog(QWidget* window, const QString& title, QSize size)
    : QDialog(window), body_(new QVBoxLayout), buttons_(new QDialogButtonBox(QDialogButtonBox::Close)) {
  setAttribute(Qt::WA_DeleteOnClose);
  setWindowTitle(title);
  resize(size);
  auto* layout = new QVBoxLayout(this);
  layout->addLayout(body_, 1);
  layout->addWidget(buttons_);
  connect(buttons_, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

QPushButton* FormDialog::addButton(const QString& text, const std::function<void()>& action, bool primary) {
  QPushButton* button = buttons_->addButton(text, QDialogButtonBox::ActionRole);
  if (primary) button->setObjectName("primary");
  connect(button, &QPushButton::clicked, this, action);
  return button;
}

void FormDialog::keyPressEvent(QKeyEvent* event) {
  const bool enters = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
  if (!enters || qobject_cast<QPushButton*>(focusWidget())) QDialog::keyPressEvent(event);
}

}  // namespace td
