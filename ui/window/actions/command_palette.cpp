#include "ui/window/actions/command_palette.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QMenu>
#include <QMenuBar>
#include <QStringListModel>

#include "engine/base/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/window/actions/operation_actions.h"

namespace td {
namespace {

struct Command {
  QString text;
  QString hidden;  ///< Further words that find it.
  const Operation* operation;
  QAction* action;
};

void collect(const QList<QAction*>& actions, const QString& path, std::vector<Command>& commands) {
  for (QAction* action : actions) {
    const QString title = action->text().replace("&&", "\1").remove('&').replace("\1", "&");
    const Operation* operation = operations().find(action->objectName().toStdString());
    if (const QMenu* menu = action->menu()) {
      collect(menu->actions(), path.isEmpty() ? title : path, commands);
    } else if (operation) {
      commands.push_back({qString(operation->title + " (" + operation->name + ")"),
                          qString(join(operation->otherNames, " ") + " " + operation->description), operation,
                          action});
    } else if (!action->isSeparator()) {
      commands.push_back({path + ": " + title, {}, nullptr, action});
    }
  }
}

/// The best first: an operation of just that name, then titles that begin with the text, then those that have
/// its words, and last those that are only described by them.
std::vector<Command> matching(const QMenuBar* menus, const QString& typed) {
  std::vector<Command> commands;
  collect(menus->actions(), {}, commands);
  const auto hasWords = [words = typed.split(' ', Qt::SkipEmptyParts)](const QString& text) {
    return std::ranges::all_of(words,
                               [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
  };
  std::erase_if(commands, [&](const Command& each) { return !hasWords(each.text + " " + each.hidden); });
  std::ranges::stable_sort(commands, std::greater(), [&](const Command& each) {
    const auto isTyped = [&](const std::string& name) { return qString(name).toLower() == typed.toLower(); };
    return std::tuple(each.operation && isTyped(each.operation->name),
                      each.operation && std::ranges::any_of(each.operation->otherNames, isTyped),
                      each.text.section(": ", -1).startsWith(typed, Qt::CaseInsensitive),
                      hasWords(each.text));
  });
  return commands;
}

}  // namespace

QLineEdit* makeCommandPalette(Session& session, QMenuBar* menus, OperationActions& operations) {
  auto* field = new QLineEdit;
  field->setObjectName("search");
  field->setAccessibleName("Find an operation or an action");
  field->setPlaceholderText("Find anything   Ctrl+K");
  field->addAction(icon("search"), QLineEdit::LeadingPosition);
  field->setMinimumWidth(190);
  field->setMaximumWidth(260);
  auto* entries = new QStringListModel(field);
  auto* completer = new QCompleter(entries, field);
  completer->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
  completer->setMaxVisibleItems(14);
  completer->setWidget(field);

  QObject::connect(field, &QLineEdit::textEdited, field, [=](const QString& text) {
    QStringList texts;
    for (const Command& command : matching(menus, text.trimmed())) texts.append(command.text);
    entries->setStringList(texts);
    completer->complete({0, 0, 380, field->height()});
    completer->popup()->setCurrentIndex(completer->completionModel()->index(0, 0));
  });
  QObject::connect(completer, qOverload<const QString&>(&QCompleter::activated), field,
                   [=, &session, &operations](const QString& text) {
                     const std::vector<Command> commands = matching(menus, {});
                     const auto command = std::ranges::find(commands, text, &Command::text);
                     field->setText({});  // Unlike clear, it leaves nothing for the field to take Ctrl+Z for.
                     if (command == commands.end()) return;
                     if (command->operation) return operations.apply(*command->operation);
                     command->action->isEnabled() ? command->action->trigger()
                                                  : Q_EMIT session.failed(text + " is not possible now.");
                   });
  return field;
}

}  // namespace td
