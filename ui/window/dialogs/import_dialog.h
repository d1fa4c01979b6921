#pragma once

#include "engine/io/file_format.h"
#include "ui/common/errand.h"
#include "ui/window/dialogs/form_dialog.h"

class QCheckBox;
class QLabel;
class QPushButton;
class QScrollArea;
class QTreeWidget;

namespace td {

class Field;
class ValueTable;

/// The choices that files leave open: which arrays, with which options, and whether several are stacked. It
/// previews the first file as it would be read.
class ImportDialog : public FormDialog {
  Q_OBJECT

 public:
  /// The files are of one format. Throws FileError if there is none for them.
  ImportDialog(const QStringList& paths, const QString& title, QWidget* parent);

  /// The arguments of a step for each array that was chosen, in each file or in their stack.
  std::vector<Arguments> chosen() const;

 private:
  struct Listed {
    std::string key;
    std::string summary;
    bool operator==(const Listed&) const = default;
  };
  struct Preview {
    std::optional<std::vector<Listed>> entries;
    std::string key;
    Arguments guessed;
    std::optional<Tensor> tensor;
    bool shortened = false;
    QString error;
    QString warnings;
  };

  static Preview previewOf(const std::string& path, Arguments given, const std::string& key,
                           const Progress& progress);
  void showOptions();
  void refresh();
  void show(const Preview& preview);
  void list(const std::vector<Listed>& entries, const std::string& current);

  QStringList paths_;
  Arguments given_;
  std::vector<Listed> listed_;
  std::vector<Field*> fields_;
  QScrollArea* options_;
  QTreeWidget* arrays_;
  QCheckBox* stack_;
  QLabel* summary_;
  QLabel* warnings_;
  QLabel* error_;
  ValueTable* table_;
  QPushButton* open_ = nullptr;
  Errand reading_;
};

}  // namespace td
