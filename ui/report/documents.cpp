#include "ui/report/documents.h"

#include <QApplication>
#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgGenerator>

#include "engine/runtime/runtime.h"
#include "ui/plots/canvas/canvas.h"
#include "ui/report/figure_painter.h"

namespace td {
namespace {

QByteArray pngOf(const Figure& figure) {
  const double scale = figure.dotsPerInch / logicalDotsPerInch;
  QImage image((logicalSizeOf(figure) * scale).toSize(), QImage::Format_RGB32);
  image.fill(Qt::white);
  {
    const auto painter = newFigurePainter(image);
    painter->scale(scale, scale);
    paintFigure(*painter, figure);
  }
  image.setDotsPerMeterX(qRound(figure.dotsPerInch * 1000 / millimetresPerInch));
  image.setDotsPerMeterY(image.dotsPerMeterX());
  QBuffer file;
  if (!image.save(&file, "png")) throw Error("there is not enough memory for the picture");
  return file.data();
}

QByteArray pdfOf(const Figure& figure) {
  QBuffer file;
  file.open(QIODevice::WriteOnly);
  QPdfWriter writer(&file);
  preparePdf(writer, QPageSize({figure.widthMillimetres, figure.heightMillimetres}, QPageSize::Millimeter, {},
                               QPageSize::ExactMatch));
  paintFigure(*newFigurePainter(writer), figure);
  return file.data();
}

}  // namespace

void prepareForDrawing() {
  QFont font("DejaVu Sans");
  font.setStyleHint(QFont::SansSerif);
  font.setHintingPreference(QFont::PreferNoHinting);
  // Without ligatures, which a search for "float" in a PDF would miss.
  font.setStyleStrategy(
      static_cast<QFont::StyleStrategy>(QFont::NoSubpixelAntialias | QFont::PreferNoShaping));
  QApplication::setFont(font);
}

void preparePdf(QPdfWriter& writer, const QPageSize& size) {
  writer.setCreator(QString("Tensordesk ") + version());
  writer.setResolution(static_cast<int>(logicalDotsPerInch));
  writer.setPageLayout({size, QPageLayout::Portrait, {}});
}

QByteArray svgOf(const Figure& figure) {
  QBuffer file;
  QSvgGenerator generator;
  generator.setOutputDevice(&file);
  generator.setResolution(static_cast<int>(logicalDotsPerInch));
  generator.setSize(logicalSizeOf(figure).toSize());
  generator.setViewBox(QRectF(QPointF(), logicalSizeOf(figure)));
  generator.setTitle("Figure");
  generator.setDescription(QString("Drawn by Tensordesk ") + version());
  paintFigure(*newFigurePainter(generator), figure);

  // Qt rounds the size to whole pixels, names no font to fall back on, and lets through characters that XML
  // forbids.
  QString svg = QString::fromUtf8(file.data());
  svg.replace(QRegularExpression(R"(<svg width="[^"]*" height="[^"]*")"),
              QString(R"(<svg width="%1mm" height="%2mm")")
                  .arg(figure.widthMillimetres)
                  .arg(figure.heightMillimetres));
  svg.replace(R"(font-family="DejaVu Sans")", R"(font-family="DejaVu Sans, Verdana, sans-serif")");
  svg.replace(QRegularExpression(R"([\x{0}-\x{8}\x{b}\x{c}\x{e}-\x{1f}\x{fffe}\x{ffff}])"), " ");
  // It also writes a group for each change of pen, whether or not anything is drawn with it.
  return svg.remove(QRegularExpression(R"(<g [^<>]*>\s*</g>\s*)")).toUtf8();
}

std::string contentOf(const Drawing& drawing) {
  if (!drawing.html.empty())
    return (drawing.format == ".pdf" ? reportPdf(drawing) : reportHtml(drawing)).toStdString();
  const Figure& figure = drawing.figures.at(0);
  if (drawing.format == ".svg") return svgOf(figure).toStdString();
  return (drawing.format == ".pdf" ? pdfOf(figure) : pngOf(figure)).toStdString();
}

}  // namespace td
