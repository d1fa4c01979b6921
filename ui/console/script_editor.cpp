#include "ui/console/script_editor.h"

#include <QBoxLayout>
#include <QSettings>
#include <QToolButton>

#include "ui/common/widgets.h"
#include "ui/console/code_edit.h"

namespace td {

ScriptEditor::ScriptEditor(Console& console) : editor_(new CodeEdit(console.interpreter())) {
  setObjectName("script");
  editor_->setObjectName("scriptText");
  editor_->setAccessibleName("Script");
  editor_->setPlaceholderText("A script. Ctrl+Enter runs it, or what is selected, in the console.");
  editor_->setPlainText(QSettings().value("script").toString());
  setFocusProxy(editor_);
  connect(editor_, &QPlainTextEdit::textChanged, this, [this] { QSettings().setValue("script", text()); });
  const auto run = [this, &console] {
    const QString selected = editor_->textCursor().selectedText().replace(QChar::ParagraphSeparator, '\n');
    console.runText(selected.isEmpty() ? text() : selected);
  };
  connect(editor_, &CodeEdit::runRequested, this, run);

  auto* buttons = new QVBoxLayout;
  buttons->setSpacing(0);
  const auto add = [&](const char* icon, const char* text, const char* purpose,
                       const std::function<void()>& action) {
    QToolButton* button = iconButton(icon, purpose, action);
    button->setText(text);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setSizePolicy(QSizePolicy::Minimum, QSizePolicy::Fixed);
    buttons->addWidget(button);
  };
  add("play", "Run", "Run the script (Ctrl+Enter)", run);
  add("open", "Open", "Open a script", [this] { Q_EMIT openRequested(); });
  add("save", "Save", "Save the script", [this] { Q_EMIT saveRequested(); });
  buttons->addStretch();
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(6, 2, 4, 2);
  layout->addWidget(editor_, 1);
  layout->addLayout(buttons);
}

QString ScriptEditor::text() const {
  return editor_->toPlainText();
}

void ScriptEditor::setText(const QString& text) {
  editor_->selectAll();
  editor_->insertPlainText(text);
  editor_->moveCursor(QTextCursor::Start);
}

}  // namespace td
