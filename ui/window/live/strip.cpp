#include "ui/window/live/strip.h"

#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

#include "ui/common/widgets.h"

namespace td {

Strip::Strip() : heading_(plainLabel("heading")), detail_(plainLabel("muted")) {
  setObjectName("strip");
  auto* line = new QHBoxLayout(this);
  line->setContentsMargins(10, 2, 4, 2);
  line->setSpacing(2);
  detail_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  detail_->setIndent(8);
  line->addWidget(heading_);
  line->addWidget(detail_, 1);
}

void Strip::present(const QString& heading, const QString& detail, bool alerts) {
  heading_->setText(heading);
  detail_->setText(detail_->fontMetrics().elidedText(detail, Qt::ElideRight, detail_->width() - 12));
  detail_->setToolTip(plainTip(detail));
  if (property("alert").toBool() == alerts) return;
  setStyleFlag(this, "alert", alerts);
  setStyleFlag(heading_, "alert", alerts);
}

QToolButton* Strip::addButton(QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  layout()->addWidget(button);
  return button;
}

}  // namespace td
