#include "plugins/formats/table/workbook.h"

#include <algorithm>
#include <utility>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "plugins/formats/shared/characters.h"

namespace td::table {
namespace {

namespace fs = std::filesystem;

Shown shownByCode(std::string_view code) {
  std::string letters;
  for (std::size_t index = 0; index < code.size() && code[index] != ';'; ++index) {
    if (code[index] == '"' || code[index] == '[') {  // Literal text; a colour, a locale or elapsed time.
      const std::size_t end = std::min(code.find(code[index] == '[' ? ']' : '"', index + 1), code.size());
      const std::string inside = lowerCase(code.substr(index + 1, end - index - 1));
      if (code[index] == '[' && !inside.empty() && inside.find_first_not_of("hms") == std::string::npos)
        return Shown::duration;
      index = end;
    } else if (code[index] == '\\' || code[index] == '_' || code[index] == '*') {
      ++index;
    } else {
      letters += code[index];
    }
  }
  letters = lowerCase(letters);
  const auto has = [&](const char* any) { return letters.find_first_of(any) != std::string::npos; };
  // Digits are placed by 0, # or ?, which a time has only for its fraction of a second.
  if (letters.find("general") != std::string::npos || has("#?") ||
      (has("0") && letters.find("s.0") == std::string::npos))
    return Shown::number;
  return has("dy") ? Shown::date : (has("hs") ? Shown::clock : (has("m") ? Shown::date : Shown::number));
}

/// Of the formats that ECMA-376 builds in, those from 27 to 36 and 50 to 58 are East Asian.
Shown shownByNumber(std::int64_t number) {
  const auto within = [&](int low, int high) { return number >= low && number <= high; };
  if (number == 46) return Shown::duration;
  if (within(18, 21) || within(45, 47) || within(32, 33)) return Shown::clock;
  return within(14, 22) || within(27, 36) || within(50, 58) ? Shown::date : Shown::number;
}

}  // namespace

void RichText::end(std::string_view element, std::string_view content) {
  if (element == "t" && !phonetic) text += content;
  phonetic &= element != "rPh";
}

void Workbook::parse(const std::string& part, XmlReader& reader, const Progress& progress,
                     const std::function<bool()>& enough) const {
  const auto found = parts_.find(lowerCase(part));
  if (found == parts_.end()) throw FileError("it lacks the part {}, so it is damaged or no XLSX file", part);
  const ZipMember& member = found->second;
  withContext(part, [&] { requireWithinMemoryLimit(static_cast<double>(member.size)); });
  constexpr std::int64_t bytesPerPiece = 1 << 16;
  std::string piece;
  for (std::int64_t done = 0; done < member.size && !(enough && enough()); done += bytesPerPiece) {
    progress.report(static_cast<double>(done) / static_cast<double>(member.size));
    piece.resize(std::min(bytesPerPiece, member.size - done));
    member.read(done, std::ssize(piece), piece.data());
    reader.feed(piece, member.size - done <= bytesPerPiece);
  }
}

std::map<std::string, Workbook::Relation> Workbook::relationsOf(const std::string& part,
                                                                const Progress& progress) const {
  const fs::path folder = fs::path(part).parent_path();
  std::map<std::string, Relation> relations;
  XmlReader reader;
  reader.onStart = [&](std::string_view name, const XmlAttributes& attributes) {
    if (name != "Relationship") return;
    relations[std::string(attributes["Id"])] = {
        fs::path(attributes["Type"]).filename(),
        (folder / attributes["Target"]).lexically_normal().relative_path()};
  };
  parse(folder / "_rels" / (fs::path(part).filename() += ".rels"), reader, progress);
  return relations;
}

void Workbook::readStrings(const std::string& part, const Progress& progress) {
  RichText string;
  XmlReader reader;
  reader.onStart = [&](std::string_view name, const XmlAttributes&) { string.start(name); };
  reader.onEnd = [&](std::string_view name, std::string_view text) {
    string.end(name, text);
    if (name == "si") strings.push_back(std::exchange(string.text, {}));
  };
  parse(part, reader, progress);
}

void Workbook::readStyles(const std::string& part, const Progress& progress) {
  std::map<std::int64_t, Shown> declared;
  bool ofCells = false;
  XmlReader reader;
  reader.onStart = [&](std::string_view name, const XmlAttributes& attributes) {
    const std::int64_t number = integerFrom(attributes["numFmtId"]).value_or(0);
    ofCells |= name == "cellXfs";
    if (name == "numFmt") declared.emplace(number, shownByCode(attributes["formatCode"]));
    if (name == "xf" && ofCells)
      styles.push_back(declared.contains(number) ? declared[number] : shownByNumber(number));
  };
  reader.onEnd = [&](std::string_view name, std::string_view) { ofCells &= name != "cellXfs"; };
  parse(part, reader, progress);
}

Workbook::Workbook(const std::vector<ZipMember>& members, const Progress& progress) {
  for (const ZipMember& member : members) parts_.emplace(lowerCase(member.name), member);
  std::string main = "xl/workbook.xml";
  for (const auto& [id, relation] : relationsOf("", progress)) {
    if (relation.kind == "officeDocument") main = relation.part;
  }
  auto relations = relationsOf(main, progress);
  std::map<std::string, std::string> partOfKind;
  for (const auto& [id, relation] : relations) partOfKind[relation.kind] = relation.part;
  if (partOfKind.contains("sharedStrings")) readStrings(partOfKind["sharedStrings"], progress);
  if (partOfKind.contains("styles")) readStyles(partOfKind["styles"], progress);

  XmlReader reader;
  reader.onStart = [&](std::string_view name, const XmlAttributes& attributes) {
    const auto isSet = [&](const char* flag) {
      return attributes[flag] == "1" || attributes[flag] == "true";
    };
    countsFrom1904 |= name == "workbookPr" && isSet("date1904");
    awaitsCalculation |= name == "calcPr" && isSet("fullCalcOnLoad");
    if (name != "sheet") return;
    const Relation& relation = relations[std::string(attributes["id"])];
    if (relation.kind == "worksheet") sheets.push_back({std::string(attributes["name"]), relation.part});
  };
  parse(main, reader, progress);
}

}  // namespace td::table
