#pragma once

#include <vector>

class QPainter;
class QTextDocument;

namespace td {

/// A stretch of a document's height.
struct Band {
  double top = 0;
  double bottom = 0;

  double height() const { return bottom - top; }
  bool holds(double place) const { return place >= top && place < bottom; }
};

/// The bands of each page: its own, after the header of a table that runs over.
///
/// `document` is laid out as one long page, since Qt's own pagination cannot keep a row whole or a heading
/// with its text.
std::vector<std::vector<Band>> pagesOf(const QTextDocument& document, double pageHeight);

/// The lines of text whose middles lie in `band`, and the rules beneath rows. Qt's own drawing would add
/// their neighbours, clipped, for a search or a copy to find.
void paintBand(QPainter& painter, const QTextDocument& document, Band band);

}  // namespace td
