#include "ui/console/code_edit.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QCompleter>
#include <QFontDatabase>
#include <QLabel>
#include <QPointer>
#include <QRegularExpression>
#include <QStringListModel>
#include <QTextBlock>

#include "ui/common/errand.h"
#include "ui/common/widgets.h"
#include "ui/console/highlighter.h"

namespace td {
namespace {

constexpr int indentWidth = 4;

qsizetype indentOf(const QString& line) {
  return std::ranges::find_if(line, [](QChar character) { return character != ' '; }) - line.begin();
}

QString wordEnding(const QString& text) {
  static const QRegularExpression word(R"(\w*$)", QRegularExpression::UseUnicodePropertiesOption);
  return word.match(text.right(200).section('\n', -1)).captured();
}

bool isEnter(const QKeyEvent& key) {
  return key.key() == Qt::Key_Return || key.key() == Qt::Key_Enter;
}

}  // namespace

QFont codeFont() {
  QFont fixed = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  fixed.setStyleHint(QFont::Monospace);
  fixed.setPointSizeF(QApplication::font().pointSizeF());
  return fixed;
}

CodeEdit::CodeEdit(Interpreter& interpreter) : interpreter_(interpreter), completer_(new QCompleter(this)) {
  setFont(codeFont());
  setLineWrapMode(NoWrap);
  new Highlighter(document(), false);
  completer_->setModel(new QStringListModel(completer_));
  completer_->setWidget(this);
  completer_->popup()->setFont(codeFont());
  connect(completer_, qOverload<const QString&>(&QCompleter::activated), this, &CodeEdit::completeWith);
  connect(this, &QPlainTextEdit::textChanged, this, [this] {
    if (document()->isEmpty()) showTip({});
  });
}

bool CodeEdit::isCompleting() const {
  return completer_->popup()->isVisible();
}

QString CodeEdit::textBeforeCursor() const {
  return toPlainText().left(textCursor().position());
}

bool CodeEdit::event(QEvent* event) {
  const bool runs = event->type() == QEvent::ShortcutOverride && isEnter(*static_cast<QKeyEvent*>(event));
  if (runs) event->accept();
  return runs || QPlainTextEdit::event(event);
}

void CodeEdit::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (isCompleting() && (isEnter(*event) || key == Qt::Key_Tab || key == Qt::Key_Escape))
    return event->ignore();  // The completer's.
  const bool control = event->modifiers().testFlag(Qt::ControlModifier);
  if (isEnter(*event)) return control ? Q_EMIT runRequested() : breakLine();
  if (key == Qt::Key_Escape) return showTip({});

  const QString line = textCursor().block().text().left(textCursor().positionInBlock());
  const bool inIndent = indentOf(line) == line.size() || textCursor().hasSelection();
  // An empty editor lets Tab move the focus, so that the keyboard is never trapped.
  if ((key == Qt::Key_Tab && document()->isEmpty()) ||
      (key == Qt::Key_Backtab && !textCursor().block().text().startsWith(' '))) {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): the editor's own keeps Tab.
    QWidget::focusNextPrevChild(key == Qt::Key_Tab);
    return;
  }
  if (key == Qt::Key_Backtab || (key == Qt::Key_Tab && inIndent)) return indent(key == Qt::Key_Tab);
  if (key == Qt::Key_Backspace && inIndent && !line.isEmpty() && !textCursor().hasSelection())
    return indent(false);
  if (key == Qt::Key_Tab || (key == Qt::Key_Space && control)) return ask(true);

  QPlainTextEdit::keyPressEvent(event);
  if (isCompleting()) {
    const QString word = wordEnding(textBeforeCursor());
    completer_->setCompletionPrefix(word);
    completer_->popup()->setCurrentIndex(completer_->completionModel()->index(0, 0));
    if (word.isEmpty() && !event->text().isEmpty()) completer_->popup()->hide();
  }
  if (event->text() == "(" || event->text() == ")" || event->text() == ",") ask(false);
}

void CodeEdit::breakLine() {
  const QString line = withoutText(textCursor().block().text().left(textCursor().positionInBlock()));
  const QChar last = line.trimmed().isEmpty() ? ' ' : line.trimmed().back();
  insertPlainText("\n" + QString(indentOf(line) + (QString(":([{").contains(last) ? indentWidth : 0), ' '));
  ensureCursorVisible();
}

void CodeEdit::indent(bool deeper) {
  QTextCursor cursor = textCursor();
  const int end = document()->findBlock(cursor.selectionEnd()).blockNumber();
  cursor.beginEditBlock();
  for (QTextBlock block = document()->findBlock(cursor.selectionStart());
       block.isValid() && block.blockNumber() <= end; block = block.next()) {
    QTextCursor start(block);
    if (!deeper)
      start.movePosition(QTextCursor::Right, QTextCursor::KeepAnchor,
                         static_cast<int>(std::min<qsizetype>(indentOf(block.text()), indentWidth)));
    start.insertText(QString(deeper ? indentWidth : 0, ' '));
  }
  cursor.endEditBlock();
}

void CodeEdit::ask(bool completing) {
  const QString before = textBeforeCursor();
  interpreter_.suggest(withoutText(before).toStdString(), [self = QPointer(this), before, completing](
                                                              const Interpreter::Suggestions& suggestions) {
    onGuiThread([self, before, completing, suggestions] {
      // What was typed meanwhile spoils completions, but a tip holds for as long as the call is open.
      if (!self || !self->textBeforeCursor().startsWith(before)) return;
      self->showTip(qString(suggestions.tip));
      if (completing && self->textBeforeCursor() == before) self->offer(suggestions);
    });
  });
}

void CodeEdit::offer(const Interpreter::Suggestions& suggestions) {
  QStringList words;
  for (const std::string& word : suggestions.words) words.append(qString(word));
  if (words.size() < 2) return words.isEmpty() ? void() : completeWith(words[0]);
  static_cast<QStringListModel*>(completer_->model())->setStringList(words);
  completer_->setCompletionPrefix(wordEnding(textBeforeCursor()));
  QRect place = cursorRect();
  place.setWidth(completer_->popup()->sizeHintForColumn(0) + 40);
  completer_->complete(place);
  completer_->popup()->setCurrentIndex(completer_->completionModel()->index(0, 0));
}

void CodeEdit::completeWith(const QString& word) {
  insertPlainText(word.mid(wordEnding(textBeforeCursor()).size()));
}

void CodeEdit::showTip(const QString& text) {
  if (!tip_ && text.isEmpty()) return;
  if (!tip_) {
    tip_ = wrappedLabel("callTip");
    tip_->setParent(window());
    tip_->setAttribute(Qt::WA_TransparentForMouseEvents);
  }
  tip_->setText(text);
  tip_->ensurePolished();
  const int wide = std::min(width(), tip_->fontMetrics().size(0, text).width() + 20);
  tip_->resize(wide, tip_->heightForWidth(wide));
  tip_->move(mapTo(window(), QPoint(0, cursorRect().top() - tip_->height() - 3)));
  tip_->setVisible(!text.isEmpty());
  tip_->raise();
}

void CodeEdit::focusOutEvent(QFocusEvent* event) {
  if (!isCompleting()) showTip({});
  QPlainTextEdit::focusOutEvent(event);
}

void CodeEdit::changeEvent(QEvent* event) {
  if (event->type() == QEvent::StyleChange) document()->findChild<QSyntaxHighlighter*>()->rehighlight();
  QPlainTextEdit::changeEvent(event);
}

}  // namespace td
