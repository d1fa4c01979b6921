#include "ui/window/welcome_page.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/window/file_actions.h"

namespace td {

WelcomePage::WelcomePage(FileActions& files) : files_(files), recent_(new QVBoxLayout) {
  setObjectName("welcome");
  auto* logo = new QLabel;
  logo->setPixmap(icon("tensordesk").pixmap(QSize(56, 56), devicePixelRatioF()));
  QLabel* title = plainLabel("heading", "Tensordesk");
  title->setStyleSheet("font-size: 22px");
  auto* open = new QPushButton("Open a file…");
  open->setObjectName("primary");
  connect(open, &QPushButton::clicked, &files, &FileActions::chooseFiles);
  auto* example = new QPushButton("Try the example");
  connect(example, &QPushButton::clicked, &files, &FileActions::openExample);
  auto* buttons = new QHBoxLayout;
  buttons->addStretch();
  buttons->addWidget(open);
  buttons->addWidget(example);
  buttons->addStretch();

  auto* layout = new QVBoxLayout(this);
  layout->setSpacing(10);
  layout->addStretch(3);
  for (QLabel* label :
       {logo, title, plainLabel("muted", "Drop a recording, an array or a table here to plot it.")}) {
    layout->addWidget(label, 0, Qt::AlignHCenter);
  }
  layout->addSpacing(6);
  layout->addLayout(buttons);
  layout->addSpacing(6);
  recent_->setSpacing(0);
  layout->addLayout(recent_);
  layout->addStretch(4);
}

void WelcomePage::showEvent(QShowEvent* /*event*/) {
  qDeleteAll(findChildren<QToolButton*>());
  for (const QString& path : FileActions::recentFiles().mid(0, 5)) {
    QToolButton* button = iconButton("open", plainTip(path), [this, path] { files_.open({path}); });
    button->setText(QFileInfo(path).fileName().replace("&", "&&"));
    button->setAccessibleName("Open " + path);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    recent_->addWidget(button, 0, Qt::AlignHCenter);
  }
}

}  // namespace td
