#include "ui/window/actions/command_palette.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QMenu>
#include <QMenuBar>
#include <QRegularExpression>
#include <QStringListModel>

#include "engine/base/text.h"
#include "ui/common/theme.h"
#include "ui/common/widgets.h"
#include "ui/window/actions/operation_actions.h"

namespace td {
namespace {

constexpr const char* nothing = "Nothing matches; try another word";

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

/// "Band-pass" and "bandpass" are one word.
QString plain(const QString& text) {
  return text.toLower().remove('-');
}

/// Whether one letter more, fewer or different, or two swapped, would make `typed` the start of `word`.
bool nearlyBegins(const QString& word, const QString& typed) {
  const qsizetype same = std::ranges::mismatch(typed, word).in1 - typed.begin();
  if (same == typed.size()) return true;
  const auto goesOn = [&](qsizetype inTyped, qsizetype inWord) {
    return word.mid(same + inWord).startsWith(typed.mid(same + inTyped));
  };
  const bool swapped =
      typed.mid(same, 1) == word.mid(same + 1, 1) && typed.mid(same + 1, 1) == word.mid(same, 1);
  return goesOn(1, 0) || goesOn(0, 1) || goesOn(1, 1) || (swapped && goesOn(2, 2));
}

/// The best first: an operation of just that name, then titles that begin with the text, then those that have
/// its words, and last those that are only described by them. Typing errors count only if nothing else
/// matches.
std::vector<Command> matching(const QMenuBar* menus, const QString& text) {
  constexpr qsizetype shortestMistyped = 4;
  std::vector<Command> all;
  collect(menus->actions(), {}, all);
  const QString typed = plain(text);
  for (const bool forgives : {false, true}) {
    const auto isIn = [&](const QString& word, const QString& whole) {
      static const QRegularExpression between("[^\\w]+");
      return whole.contains(word) || (forgives && word.size() >= shortestMistyped &&
                                      std::ranges::any_of(whole.split(between), [&](const QString& each) {
                                        return nearlyBegins(each, word);
                                      }));
    };
    const auto hasWords = [&, words = typed.split(' ', Qt::SkipEmptyParts)](const QString& whole) {
      return std::ranges::all_of(
          words, [&, letters = plain(whole)](const QString& word) { return isIn(word, letters); });
    };
    const auto isTyped = [&](const std::string& name) {
      const QString own = plain(qString(name));
      return own == typed || (forgives && nearlyBegins(own, typed) && nearlyBegins(typed, own));
    };
    std::vector<Command> commands;
    std::ranges::copy_if(all, std::back_inserter(commands),
                         [&](const Command& each) { return hasWords(each.text + " " + each.hidden); });
    std::ranges::stable_sort(commands, std::greater(), [&](const Command& each) {
      return std::tuple(each.operation && isTyped(each.operation->name),
                        each.operation && std::ranges::any_of(each.operation->otherNames, isTyped),
                        plain(each.text.section(": ", -1)).startsWith(typed), hasWords(each.text));
    });
    if (!commands.empty()) return commands;
  }
  return {};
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
    if (texts.isEmpty()) texts.append(nothing);
    entries->setStringList(texts);
    completer->complete({0, 0, 380, field->height()});
    completer->popup()->setCurrentIndex(completer->completionModel()->index(0, 0));
  });
  QObject::connect(completer, qOverload<const QString&>(&QCompleter::activated), field,
                   [=, &session, &operations](const QString& text) {
                     const std::vector<Command> commands = matching(menus, {});
                     const auto command = std::ranges::find(commands, text, &Command::text);
                     if (text == nothing)
                       return Q_EMIT session.remarked("Nothing matches “" + field->text() + "”");
                     field->setText({});  // Unlike clear, it leaves nothing for the field to take Ctrl+Z for.
                     if (command == commands.end()) return;
                     if (command->operation) return operations.apply(*command->operation);
                     command->action->isEnabled() ? command->action->trigger()
                                                  : Q_EMIT session.failed(text + " is not possible now.");
                   });
  return field;
}

}  // namespace td
