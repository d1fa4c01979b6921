#include "ui/panels/element_list.h"

#include <set>

#include "engine/operation/settings.h"
#include "engine/views/texts.h"
#include "ui/common/widgets.h"

namespace td {

ElementList::ElementList() {
  setObjectName("elements");
  setAccessibleName("Samples that are kept");
  setUniformItemSizes(true);
  setFixedHeight(200);
  connect(this, &QListWidget::itemChanged, this, &ElementList::report);
}

void ElementList::present(const Description& input, const Description& kept, const Value::Map& selection) {
  constexpr std::int64_t mostElements = 5000;
  const int along = selection.size() == 1 ? input.axisForKey(selection.begin()->first) : likelySamples(input);
  setVisible(along < input.rank() && input.axes[along].size <= mostElements);
  if (isHidden()) return;
  std::tie(axis_, key_, selection_) = std::tuple(input.axes[along], input.keyOf(along), selection);
  std::set<std::string> left;
  for (std::int64_t index = 0; index < kept.axes[along].size; ++index)
    left.insert(coordinateText(kept.axes[along], index));
  const QSignalBlocker silent(this);
  while (count() > axis_.size) delete takeItem(count() - 1);
  for (int index = 0; index < axis_.size; ++index) {
    if (index == count()) addItem(QString());
    item(index)->setText(qString(labelOf(axis_, index)));
    item(index)->setCheckState(left.contains(coordinateText(axis_, index)) ? Qt::Checked : Qt::Unchecked);
  }
}

void ElementList::report() {
  Value::List dropped;
  for (int index = 0; index < count(); ++index) {
    if (item(index)->checkState() == Qt::Unchecked)
      dropped.push_back(axis_.labels ? Value(axis_.labels->at(index)) : plainNumber(axis_.coordinate(index)));
  }
  Q_EMIT chosen(overlaid(selection_, {{key_, dropped}}));
}

}  // namespace td
