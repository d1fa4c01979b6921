#pragma once

#include <QAbstractTextDocumentLayout>

#include "engine/publish/drawing.h"

namespace td {

/// Takes the place of a document's images, so that the figures that they stand for stay vectors.
class FigureObject : public QObject, public QTextObjectInterface {
  Q_OBJECT
  Q_INTERFACES(QTextObjectInterface)

 public:
  FigureObject(const std::vector<Figure>& figures, double widest) : figures_(figures), widest_(widest) {}

  QSizeF intrinsicSize(QTextDocument* document, int position, const QTextFormat& format) override;
  void drawObject(QPainter* painter, const QRectF& place, QTextDocument* document, int position,
                  const QTextFormat& format) override;

 private:
  const Figure& figureFor(const QTextFormat& format) const;

  const std::vector<Figure>& figures_;
  double widest_;
};

}  // namespace td
