#pragma once

#include <QSyntaxHighlighter>

namespace td {

/// Colours Python in the current theme.
class Highlighter : public QSyntaxHighlighter {
 public:
  /// In a transcript, only what follows a prompt is code.
  Highlighter(QTextDocument* document, bool transcript)
      : QSyntaxHighlighter(document), transcript_(transcript) {}

 protected:
  void highlightBlock(const QString& text) override;

 private:
  bool transcript_;
};

/// `source` with its strings and comments blanked, so that what is left of brackets and colons is syntax.
/// An unfinished triple-quoted string leaves an open bracket.
QString withoutText(const QString& source);

}  // namespace td
