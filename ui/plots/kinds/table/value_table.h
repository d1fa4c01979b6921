#pragma once

#include <QAbstractScrollArea>

#include "engine/views/samples.h"
#include "ui/common/errand.h"

namespace td {

/// The values of a plane as text. It holds only what is in view, so it scrolls any size, where QTableView
/// keeps a record for each row.
class ValueTable : public QAbstractScrollArea {
  Q_OBJECT

 public:
  ValueTable();

  void present(const Tensor& data, const ViewPlan& plan);
  /// Puts the selected values on the clipboard, exactly and with tabs between them.
  void copy();

 Q_SIGNALS:
  void pressed();
  void drawn();
  void remarked(const QString& message);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void scrollContentsBy(int across, int down) override;

 private:
  /// The rows or the columns.
  struct Side {
    Axis axis = {};
    QScrollBar* bar = nullptr;
    int header = 0;  ///< Pixels before the first cell.
    int cell = 1;
    std::int64_t first = 0;
    std::int64_t visible = 1;  ///< Whole cells.
    std::int64_t current = 0;
    std::int64_t anchor = 0;

    /// A scroll bar counts in `int`, so each of its steps may stand for several cells.
    std::int64_t cellsPerStep() const { return axis.size / (1 << 30) + 1; }
    Span inView() const { return {first, std::min(first + visible + 1, axis.size)}; }
    Span selected() const {
      return {std::min(current, anchor), std::min(std::max(current, anchor) + 1, axis.size)};
    }
    int pixelOf(std::int64_t index) const { return header + static_cast<int>(index - first) * cell; }
    void fit(int pixels);
    void moveTo(std::int64_t index, bool extend);
  };
  struct Block {
    Span rows = {0, 0};
    Span columns = {0, 0};
    std::vector<std::string> texts = {};
  };

  void fetch();
  void pointAt(QPoint position, bool extend);

  std::optional<Array> plane_;
  Side rows_;
  Side columns_;
  QString corner_;
  Block block_;
  Errand fetching_;
  Errand copying_;
};

}  // namespace td
