#pragma once

#include <map>

#include "plugins/formats/hdf5/common/library.h"

namespace td::hdf5 {

/// Those of one object, which must stay open, by their names in any letter case. One that is absent or of
/// another type gives nothing. Where several names are given, the first that is there counts.
class Attributes {
 public:
  using Names = std::initializer_list<const char*>;

  explicit Attributes(hid_t object);

  /// False if the library could not list them all.
  bool isComplete() const { return complete_; }
  bool has(const std::string& name) const { return spellingOf(name).has_value(); }
  bool holdsFractions(const std::string& name) const;

  std::vector<std::string> texts(const std::string& name) const;
  std::string text(Names names) const;
  /// One text that lists names, or a text for each.
  std::vector<std::string> names(const std::string& name, std::string_view separators) const;
  std::vector<double> reals(const std::string& name) const;
  /// Also reads a number that was saved as text.
  std::optional<double> real(Names names) const;

 private:
  std::optional<std::string> spellingOf(const std::string& name) const;
  std::optional<Handle> opened(const std::string& name) const;

  hid_t object_;
  std::multimap<std::string, std::string> spellings_;
  bool complete_;
};

/// The strings of a dataset, or none if it holds something else.
std::vector<std::string> textsOfDataset(hid_t dataset);

}  // namespace td::hdf5
