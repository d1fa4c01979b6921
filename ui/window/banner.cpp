#include "ui/window/banner.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QToolButton>

#include "ui/common/widgets.h"

namespace td {

Banner::Banner(Session& session) {
  (new QVBoxLayout(this))->setContentsMargins({});
  layout()->setSpacing(4);
  hide();
  connect(&session, &Session::noticed, this, [this](const Notice& notice) { show(notice, false); });
  connect(&session, &Session::withdrawn, this, &Banner::withdraw);
  connect(&session, &Session::succeeded, this, [this] {
    withdraw("error");
    withdraw("device");
  });
  connect(&session, &Session::failed, this, [this](const QString& text) {
    QStringList latest = rows_.contains("error") ? errors_ : QStringList();
    latest.removeAll(text);
    latest.append(text);
    errors_ = latest.mid(std::max<qsizetype>(latest.size() - 3, 0));
    show({"error", errors_.join('\n')}, true);
  });
}

void Banner::show(const Notice& notice, bool isError) {
  withdraw(notice.key);
  auto* row = new QFrame;
  row->setObjectName(isError ? "banner" : "notice");
  auto* line = new QHBoxLayout(row);
  line->setContentsMargins(10, 4, 4, 4);
  QLabel* message = wrappedLabel(isError ? "error" : "message");
  message->setText(notice.text);
  line->addWidget(message, 1);
  for (const auto& [text, answer] : notice.answers) {
    auto* button = new QPushButton(text);
    connect(button, &QPushButton::clicked, this, answer);
    line->addWidget(button);
  }
  line->addWidget(iconButton("close", "Dismiss", [this, key = notice.key] { withdraw(key); }));
  layout()->addWidget(rows_[notice.key] = row);
  setVisible(true);
}

void Banner::withdraw(const QString& key) {
  if (const auto row = rows_.extract(key)) {
    row.mapped()->hide();
    row.mapped()->deleteLater();  // One of its buttons may be what is running.
  }
  setVisible(!rows_.empty());
}

}  // namespace td
