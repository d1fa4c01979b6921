#pragma once

#include <QPointer>

#include "ui/plots/canvas/outlines.h"
#include "ui/plots/interaction/plot_selections.h"

class QKeyEvent;
class QLineEdit;
class QMouseEvent;

namespace td {

class Canvas;

struct SketchTool {
  const char* text;
  Qt::Key key;
  Outline usual;  ///< What its key puts down, in shares of the plot.
};

/// Draws and moves regions and notes on a canvas. It sees the mouse and the keys before PlotGestures does.
class PlotSketching : public QObject {
  Q_OBJECT

 public:
  PlotSketching(Canvas& canvas, const std::optional<Shown>& shown, PlotSelections& selections);

  /// Those that suit the plot.
  std::vector<SketchTool> tools() const;
  /// The next press draws with it.
  void take(const SketchTool& tool);
  /// The view's notes, as they are so far in a gesture.
  std::vector<Note> notes() const;
  std::optional<std::size_t> noteAt(QPointF pixel) const;
  void editText(std::size_t note);
  void remove(std::size_t note);

 Q_SIGNALS:
  void pressed();
  void stepPressed(td::Output step);
  void changed();
  void chosen(const td::Arguments& options);
  void remarked(const QString& hint);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  /// A region or a note, which is new if it has neither a step nor an index.
  struct Sketch {
    Note note;
    StepId step = {};
    std::optional<std::size_t> index = {};
  };
  struct Hold {
    Sketch before;
    std::optional<Handle> handle;  ///< Without one, all of it moves.
    QPointF from = {};
    bool moved = false;
  };

  std::optional<Hold> holdAt(QPointF pixel) const;
  void setPoint(Outline& outline, const Handle& handle, QPointF pixel) const;
  Sketch shifted(Sketch sketch, QPointF shift) const;
  void show(const Sketch& sketch);
  void finish();
  void end();
  void askForText();
  void commit(const std::vector<Note>& notes);
  void press(QPointF pixel);
  bool handleMouse(const QMouseEvent& event);
  bool handleKey(const QKeyEvent& key);
  bool nudge(const QKeyEvent& key);

  Canvas& canvas_;
  const std::optional<Shown>& shown_;
  PlotSelections& selections_;
  std::optional<Outline> tool_;
  std::optional<Hold> hold_;
  std::optional<Sketch> draft_;
  std::size_t latest_ = 0;  ///< The note that the keys act on.
  QPointer<QLineEdit> editor_;
};

}  // namespace td
