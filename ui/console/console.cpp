#include "ui/console/console.h"

#include <QBoxLayout>
#include <QFontDatabase>
#include <QLabel>
#include <QPlainTextEdit>
#include <QScrollBar>
#include <QTextBlock>

#include "ui/common/theme.h"
#include "ui/common/widgets.h"

namespace td {
namespace {

constexpr int voiceProperty = QTextFormat::UserProperty;

QTextCharFormat formatFor(int voice) {
  const Theme& theme = currentTheme();
  QTextCharFormat format;
  format.setProperty(voiceProperty, voice);
  format.setForeground(std::array{theme.accent, theme.text, theme.muted, theme.error}.at(voice));
  return format;
}

}  // namespace

Console::Console(Session& session, Interpreter& interpreter)
    : session_(session),
      interpreter_(interpreter),
      transcript_(new QPlainTextEdit),
      prompt_(plainLabel("prompt", ">>> ")),
      input_(new QPlainTextEdit) {
  setObjectName("console");
  QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  fixed.setStyleHint(QFont::Monospace);
  fixed.setPointSizeF(font().pointSizeF());
  for (QWidget* widget : std::initializer_list<QWidget*>{transcript_, prompt_, input_})
    widget->setFont(fixed);
  transcript_->setObjectName("transcript");
  transcript_->setAccessibleName("Console transcript");
  transcript_->setReadOnly(true);
  transcript_->setMaximumBlockCount(5000);
  transcript_->document()->setDocumentMargin(0);
  transcript_->installEventFilter(this);
  input_->setObjectName("input");
  input_->setAccessibleName("Python input");
  input_->setPlaceholderText("Python, with td, np, ws and each step as a variable");
  input_->setLineWrapMode(QPlainTextEdit::NoWrap);
  input_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  input_->setTabChangesFocus(true);
  input_->document()->setDocumentMargin(0);
  input_->installEventFilter(this);
  setFocusProxy(input_);
  const auto fitInput = [this](int lines) {
    input_->setFixedHeight(std::min(lines, 6) * input_->fontMetrics().lineSpacing() + 4);
  };
  connect(input_, &QPlainTextEdit::blockCountChanged, this, fitInput);
  fitInput(1);

  auto* entry = new QHBoxLayout;
  entry->setSpacing(0);
  entry->addWidget(prompt_, 0, Qt::AlignTop);
  entry->addWidget(input_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(10, 6, 2, 4);
  layout->setSpacing(2);
  layout->addWidget(transcript_);
  layout->addLayout(entry);
  connect(&session_, &Session::ticked, this, &Console::follow);
}

void Console::runFile(const QString& path) {
  follow();
  append("Running " + path + "\n", Voice::output);
  interpreter_.runFile(path.toStdString());
}

void Console::follow() {
  const Interpreter::Status status = interpreter_.status();
  for (const auto& [content, isError] : interpreter_.takeOutput())
    append(qString(content), isError ? Voice::error : Voice::output);
  for (const auto& [line, origin] : session_.workspace().trace(echoed_)) {
    ++echoed_;
    if (origin == Origin::window) appendCode(">>> ", qString(line()));
  }
  prompt_->setText(status == Interpreter::Status::busy
                       ? "run "
                       : (status == Interpreter::Status::needsMore ? "... " : ">>> "));
  prompt_->setToolTip(status == Interpreter::Status::busy ? "Python is running. Ctrl+C stops it." : "");
}

void Console::append(const QString& text, Voice voice) {
  QScrollBar* scroll = transcript_->verticalScrollBar();
  const bool atEnd = scroll->value() == scroll->maximum();
  QTextCursor cursor(transcript_->document());
  cursor.movePosition(QTextCursor::End);
  // A line break waits for the next text, so that no empty line stands above the prompt.
  const bool breakFirst =
      std::exchange(lineEnded_, text.endsWith('\n')) || (voice == Voice::prompt && !cursor.atBlockStart());
  cursor.insertText((breakFirst ? "\n" : "") + text.chopped(lineEnded_ ? 1 : 0),
                    formatFor(static_cast<int>(voice)));
  if (atEnd || voice == Voice::code) scroll->setValue(scroll->maximum());
}

void Console::appendCode(const QString& prompt, const QString& source) {
  append(prompt, Voice::prompt);
  append(QString(source).replace("\n", "\n    ") + "\n", Voice::code);
  if (!source.trimmed().isEmpty()) history_.append(source);
  recalled_ = history_.size();
}

void Console::recall(int step) {
  recalled_ = std::clamp<qsizetype>(recalled_ + step, 0, history_.size());
  input_->setPlainText(history_.value(recalled_));
  input_->moveCursor(QTextCursor::End);
}

bool Console::handleKey(const QKeyEvent& key) {
  const QTextCursor cursor = input_->textCursor();
  if (key.key() == Qt::Key_Return || key.key() == Qt::Key_Enter) {
    if (key.modifiers().testFlag(Qt::ShiftModifier)) {
      input_->insertPlainText("\n");
      return true;
    }
    follow();
    const QString source = input_->toPlainText();
    appendCode(interpreter_.status() == Interpreter::Status::needsMore ? "... " : ">>> ", source);
    input_->clear();
    interpreter_.enter(source.toStdString());
  } else if (key.key() == Qt::Key_Up && cursor.blockNumber() == 0) {
    recall(-1);
  } else if (key.key() == Qt::Key_Down && cursor.blockNumber() == input_->blockCount() - 1) {
    recall(1);
  } else if (key.key() == Qt::Key_Tab &&
             (interpreter_.status() == Interpreter::Status::needsMore || input_->blockCount() > 1)) {
    input_->insertPlainText("    ");
  } else {
    return false;
  }
  return true;
}

bool Console::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() != QEvent::KeyPress) return false;
  const auto& key = *static_cast<QKeyEvent*>(event);
  if (key.matches(QKeySequence::Copy) &&
      !static_cast<QPlainTextEdit*>(watched)->textCursor().hasSelection()) {
    interpreter_.interrupt();
    return true;
  }
  if (watched == input_) return handleKey(key);
  if (key.text().isEmpty() || !key.text()[0].isPrint()) return false;
  input_->setFocus();
  input_->insertPlainText(key.text());
  return true;
}

void Console::changeEvent(QEvent* event) {
  QFrame::changeEvent(event);
  if (event->type() != QEvent::StyleChange) return;
  for (QTextBlock block = transcript_->document()->begin(); block.isValid(); block = block.next()) {
    for (const auto& range : block.textFormats()) {
      QTextCursor cursor(block);
      cursor.setPosition(block.position() + range.start);
      cursor.setPosition(cursor.position() + range.length, QTextCursor::KeepAnchor);
      cursor.setCharFormat(formatFor(range.format.intProperty(voiceProperty)));
    }
  }
}

}  // namespace td
