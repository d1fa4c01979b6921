#pragma once

// Asking for files. The dialogs do not block.

#include <QStringList>
#include <functional>

class QMimeData;
class QWidget;

namespace td {

/// Of what was dropped or copied.
QStringList localFilesIn(const QMimeData& data);

QStringList recentFiles();
void rememberFile(const QString& path);

/// "All data" with or without workspaces, and then each format.
QStringList filtersForOpening(bool withWorkspaces);

void askToOpen(QWidget* window, const QString& title, const QStringList& filters, bool several,
               const std::function<void(const QStringList&)>& chosen);
void askForFolder(QWidget* window, const QString& title,
                  const std::function<void(const QStringList&)>& chosen);
/// A name that is typed without an extension gets that of the chosen filter.
void askToSave(QWidget* window, const QString& title, const QString& suggestedName,
               const QStringList& filters, const std::function<void(const QString&)>& chosen);

}  // namespace td
