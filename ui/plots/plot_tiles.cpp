#include "ui/plots/plot_tiles.h"

#include <QApplication>
#include <numeric>

namespace td {
namespace {

constexpr QSize comfortable(340, 210);
constexpr int lowestLinked = 160;

/// The sizes of the widgets in sight, over their mean.
std::vector<double> sharesIn(const QSplitter& splitter) {
  QList<int> sizes = splitter.sizes();
  sizes.removeAll(0);
  const double mean = std::reduce(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size());
  std::vector<double> shares;
  for (const int size : sizes) shares.push_back(std::max(std::round(100 * size / mean) / 100, 0.01));
  return shares;
}

}  // namespace

PlotTiles::PlotTiles() : QSplitter(Qt::Vertical) {
  setChildrenCollapsible(false);
  setHandleWidth(5);
  pause_.setSingleShot(true);
  pause_.setInterval(150);
  connect(&pause_, &QTimer::timeout, this,
          [this] { QApplication::mouseButtons() == Qt::NoButton ? commitResizing() : pause_.start(); });
  connect(this, &QSplitter::splitterMoved, this, [this] {
    dragged_ = this;
    pause_.start();
  });
}

QSplitter* PlotTiles::rowAt(int index) {
  if (index < count()) return static_cast<QSplitter*>(widget(index));
  auto* row = new QSplitter(this);
  row->setChildrenCollapsible(false);
  row->setHandleWidth(handleWidth());
  connect(row, &QSplitter::splitterMoved, this, [this, row] {
    dragged_ = row;
    pause_.start();
  });
  return row;
}

/// Signals read best wide, so plots stack until they would be too low, and only then go side by side.
void PlotTiles::arrange(const std::vector<Tile>& tiles, QSize room) {
  const int total = static_cast<int>(tiles.size());
  const int height = std::ranges::all_of(tiles, &Tile::isLinked) ? lowestLinked : comfortable.height();
  const int rowsThatFit = std::max(room.height() / height, 1);
  const bool anySquare = std::ranges::any_of(tiles, &Tile::isSquare);
  const int wanted = std::max((total + rowsThatFit - 1) / rowsThatFit, anySquare && total > 1 ? 2 : 1);
  const int columns = std::min(wanted, std::max(room.width() / comfortable.width(), 1));
  std::vector<std::vector<Tile>> rows((total + columns - 1) / columns);
  // The first row is the one with room to spare, unless that would be lost on it.
  const int spare = total > 0 && tiles[0].isSquare ? 0 : (columns - total % columns) % columns;
  for (int index = 0; index < total; ++index) rows[(index + spare) / columns].push_back(tiles[index]);
  if (std::exchange(rows_, rows) == rows) return;

  dragged_ = nullptr;
  QList<int> heights;
  for (const std::vector<Tile>& row : rows) {
    QSplitter* splitter = rowAt(static_cast<int>(heights.size()));
    QList<int> widths;
    double highest = 0;
    for (const auto& [widget, size, isSquare, isLinked] : row) {
      splitter->insertWidget(static_cast<int>(widths.size()), widget);
      widget->show();
      widths << qRound(10'000 * size.first);
      highest = std::max(highest, size.second);
    }
    splitter->show();
    widths.resize(splitter->count());
    splitter->setSizes(widths);
    heights << qRound(10'000 * highest);
  }
  for (auto index = static_cast<int>(rows.size()); index < count(); ++index) widget(index)->hide();
  heights.resize(count());
  setSizes(heights);
  setMinimumHeight(static_cast<int>(rows.size()) * (height - 10));
}

void PlotTiles::commitResizing() {
  const QSplitter* dragged = std::exchange(dragged_, nullptr);
  if (!dragged) return;
  const std::vector<double> shares = sharesIn(*dragged);
  std::vector<Tile> changed;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (std::size_t column = 0; column < rows_[row].size(); ++column) {
      Tile tile = rows_[row][column];
      if (dragged == this && row < shares.size()) tile.size.second = shares[row];
      if (dragged == widget(static_cast<int>(row)) && column < shares.size())
        tile.size.first = shares[column];
      if (tile != rows_[row][column]) changed.push_back(tile);
    }
  }
  Q_EMIT resized(changed);
}

}  // namespace td
