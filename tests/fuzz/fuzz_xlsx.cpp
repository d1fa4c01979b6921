#include <algorithm>

#include "plugins/formats/table/workbook.h"
#include "tests/fuzz/harness.h"

namespace td::fuzz {

std::vector<std::string> seeds() {
  return {R"xml(<r><Relationship Id="a" Type="x/officeDocument" Target="/xl/w"/></r>|
<r><Relationship Id="a" Type="x/worksheet" Target="s"/><Relationship Id="b" Type="styles" Target="../xl/y"/>
<Relationship Id="c" Type="sharedStrings" Target="t"/></r>|<w><workbookPr date1904="1"/><sheet name="n" r:id="a"/></w>|
<y><numFmt numFmtId="164" formatCode='[Red]\d"x"h:mm:ss.0;0'/><numFmt numFmtId="165" formatCode="[h]"/><cellXfs>
<xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></y>|<t><si><t>a"</t><rPh><t>b</t></rPh></si></t>|
<s><row r="2"><c r="B2" t="s"><v>0</v></c><c t="inlineStr"><is><t>1,5</t></is></c><c><f/></c></row><row>
<c><v>45293.5</v></c><c s="1"><v>1.25</v></c><c s="2"><v>2</v></c><c t="e"><v>#N/A</v></c></row></s>)xml"};
}

/// The parts of a workbook with bars between them, since a mutated zip file would only fail its checksums.
/// The text of its sheets is the table fuzzer's ground.
void run(std::string_view input) {
  std::vector<ZipMember> members;
  for (const char* name : {"_rels/.rels", "xl/_rels/w.rels", "xl/w", "xl/y", "xl/t", "xl/s"}) {
    const std::string_view part = input.substr(0, input.find('|'));
    input.remove_prefix(std::min(part.size() + 1, input.size()));
    members.push_back(
        {name, std::ssize(part), false, [part](std::int64_t offset, std::int64_t count, void* destination) {
           part.copy(static_cast<char*>(destination), count, offset);
         }});
  }
  const table::Workbook workbook(members, {});
  for (const auto& sheet : workbook.sheets) table::sheetText(workbook, sheet, 1000, {});
}

}  // namespace td::fuzz
