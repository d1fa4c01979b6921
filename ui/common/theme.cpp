#include "ui/common/theme.h"

#include <QApplication>
#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QStyle>
#include <QSvgRenderer>

namespace td {
namespace {

bool darkIsCurrent = false;

QByteArray resource(const QString& path) {
  QFile file(":/" + path);
  return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

class ThemedIcon : public QIconEngine {
 public:
  explicit ThemedIcon(QByteArray source) : source_(std::move(source)) {}

  void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State /*state*/) override {
    painter->save();
    if (mode == QIcon::Disabled) painter->setOpacity(0.35);
    QSvgRenderer(QByteArray(source_).replace("currentColor", currentTheme().text.name().toLatin1()))
        .render(painter, area);
    painter->restore();
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap picture(size);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    paint(&painter, picture.rect(), mode, state);
    return picture;
  }

  QIconEngine* clone() const override { return new ThemedIcon(source_); }

 private:
  QByteArray source_;
};

}  // namespace

const Theme& lightTheme() {
  static const Theme theme{
      .dark = false,
      .window = 0xf3f4f6,
      .base = 0xffffff,
      .border = 0xd5d9e0,
      .grid = 0xeaecf0,
      .text = 0x1d232c,
      .muted = 0x626b78,
      .accent = 0x1668c7,
      .selection = 0xdfeafa,
      .error = 0xc42b2b,
      .warning = 0x9a5b00,
      .lines = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x444444, 0x882255}};
  return theme;
}

const Theme& darkTheme() {
  static const Theme theme{
      .dark = true,
      .window = 0x24282f,
      .base = 0x191c21,
      .border = 0x3d434d,
      .grid = 0x2a2f37,
      .text = 0xe3e6eb,
      .muted = 0x9aa3b0,
      .accent = 0x62a8f5,
      .selection = 0x27405f,
      .error = 0xf47c7c,
      .warning = 0xe9b255,
      .lines = {0x56b4e9, 0xe69f00, 0x1fbf92, 0xcc79a7, 0xf0e442, 0xd55e00, 0xbbbbbb, 0x9b8cf0}};
  return theme;
}

const Theme& currentTheme() {
  return darkIsCurrent ? darkTheme() : lightTheme();
}

void applyTheme(const Theme& theme) {
  darkIsCurrent = theme.dark;
  QApplication::setStyle("Fusion");
  QPalette palette(theme.window);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(role, theme.text);
    palette.setColor(QPalette::Disabled, role,
                     theme.dark ? theme.muted.darker(140) : theme.muted.lighter(150));
  }
  palette.setColor(QPalette::Base, theme.base);
  palette.setColor(QPalette::AlternateBase, theme.window);
  palette.setColor(QPalette::Highlight, theme.accent);
  palette.setColor(QPalette::HighlightedText, theme.base);
  palette.setColor(QPalette::PlaceholderText, theme.muted);
  palette.setColor(QPalette::Link, theme.accent);
  QApplication::setPalette(palette);

  QString sheet = resource("themes/widgets.qss");
  for (const auto& [name, colour] : {std::pair("@window", theme.window),
                                     {"@base", theme.base},
                                     {"@border", theme.border},
                                     {"@text", theme.text},
                                     {"@muted", theme.muted},
                                     {"@accent", theme.accent},
                                     {"@selection", theme.selection},
                                     {"@error", theme.error},
                                     {"@warning", theme.warning}}) {
    sheet.replace(name, colour.name());
  }
  qApp->setStyleSheet(sheet);
}

QIcon icon(const QString& name) {
  return QIcon(new ThemedIcon(resource("icons/" + name + ".svg")));
}

}  // namespace td
