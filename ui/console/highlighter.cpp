#include "ui/console/highlighter.h"

#include <QRegularExpression>

#include "ui/common/theme.h"

namespace td {
namespace {

/// Its groups are a comment, a long string's quotes, a short string, a keyword and a number.
const QRegularExpression& tokens() {
  static const QRegularExpression pattern(
      R"((#.*)|("""|''')|("(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?)|)"
      R"(\b(and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|)"
      R"(import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield)\b|)"
      R"(\b(True|False|None|\d[\d_]*\.?\d*(?:[eE][-+]?\d+)?j?)\b)");
  return pattern;
}

enum Group { comment = 1, longString, shortString, keyword, number };

/// Calls `visit` with the group, start and end of each token. `open` is the quotes of a long string that
/// began earlier; returns those of one that does not end.
QString scan(const QString& text, qsizetype position, QString open,
             const std::function<void(int, qsizetype, qsizetype)>& visit) {
  for (qsizetype start = position;;) {
    if (!open.isEmpty()) {
      const qsizetype close = text.indexOf(open, position);
      position = close < 0 ? text.size() : close + open.size();
      visit(longString, start, position);
      if (close < 0) return open;
      open.clear();
    }
    const QRegularExpressionMatch match = tokens().match(text, position);
    if (!match.hasMatch()) return {};
    start = match.capturedStart();
    position = match.capturedEnd();
    if (match.lastCapturedIndex() == longString) open = match.captured();
    if (open.isEmpty()) visit(match.lastCapturedIndex(), start, position);
  }
}

}  // namespace

void Highlighter::highlightBlock(const QString& text) {
  static const QStringList quotes{"", R"(""")", "'''"};
  if (transcript_ && !text.startsWith(">>> ") && !text.startsWith("... ")) return;
  const Theme& theme = currentTheme();
  const QColor string = theme.dark ? theme.lines[2] : theme.lines[2].darker(135);
  const std::array colours{theme.text, theme.muted, string, string, theme.accent, theme.warning};
  const QString open =
      scan(text, transcript_ ? 4 : 0, quotes.value(previousBlockState()),
           [&](int group, qsizetype start, qsizetype end) {
             setFormat(static_cast<int>(start), static_cast<int>(end - start), colours.at(group));
           });
  setCurrentBlockState(static_cast<int>(quotes.indexOf(open)));
}

QString withoutText(const QString& source) {
  QString bare = source;
  const QString open = scan(source, 0, {}, [&](int group, qsizetype start, qsizetype end) {
    if (group <= shortString)
      bare.replace(start, end - start, QString(end - start, group == comment ? ' ' : '_'));
  });
  return open.isEmpty() ? bare : bare + "(";
}

}  // namespace td
