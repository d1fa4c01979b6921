#pragma once

#include <QSplitter>
#include <QTimer>

namespace td {

/// Widgets in rows, with gaps between them that can be dragged.
class PlotTiles : public QSplitter {
  Q_OBJECT

 public:
  struct Tile {
    QWidget* widget;
    std::pair<double, double> size;  ///< Width and height, in proportion to the others.
    bool isSquare = false;           ///< It would leave most of a wide row empty.
    bool isLinked = false;           ///< Its axis across should lie beneath those of the others.
    bool operator==(const Tile&) const = default;
  };

  PlotTiles();
  /// As many side by side as suit `room`. Widgets that it held and that are not among them are the caller's
  /// to hide.
  void arrange(const std::vector<Tile>& tiles, QSize room);
  /// Reports a drag that is still under way now.
  void commitResizing();

 Q_SIGNALS:
  /// The tiles whose size a drag has changed.
  void resized(const std::vector<td::PlotTiles::Tile>& tiles);

 private:
  QSplitter* rowAt(int index);

  std::vector<std::vector<Tile>> rows_;
  QTimer pause_;
  const QSplitter* dragged_ = nullptr;
};

}  // namespace td
