#include "plugins/formats/shared/xml_reader.h"

#include <expat.h>

#include "engine/base/error.h"
#include "plugins/formats/shared/limits.h"

namespace td {
namespace {

std::string_view withoutPrefix(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

}  // namespace

std::string_view XmlAttributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair; pair += 2) {
    if (withoutPrefix(pair[0]) == name) return pair[1];
  }
  return {};
}

/// An exception must not unwind through Expat.
template <class Work>
void XmlReader::guarded(void* self, const Work& work) {
  auto& reader = *static_cast<XmlReader*>(self);
  try {
    if (!reader.failure_) work(reader);
  } catch (...) {
    reader.failure_ = std::current_exception();
    XML_StopParser(reader.parser_.get(), XML_FALSE);
  }
}

XmlReader::XmlReader() : parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(parser_.get(), [](void* self, const char* name, const char** pairs) {
    guarded(self, [&](XmlReader& reader) {
      if (++reader.depth_ > deepestNesting)
        throw FileError("its XML nests more than {} deep", deepestNesting);
      reader.text_.clear();
      if (reader.onStart) reader.onStart(withoutPrefix(name), XmlAttributes(pairs));
    });
  });
  XML_SetEndElementHandler(parser_.get(), [](void* self, const char* name) {
    guarded(self, [&](XmlReader& reader) {
      --reader.depth_;
      if (reader.onEnd) reader.onEnd(withoutPrefix(name), reader.text_);
      reader.text_.clear();
    });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int length) {
    guarded(self, [&](XmlReader& reader) { reader.text_.append(text, length); });
  });
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, const char*, const char*, const char*, int) {
    guarded(self, [](XmlReader&) { throw FileError("its XML declares a document type"); });
  });
}

void XmlReader::feed(std::string_view piece, bool last) {
  if (XML_Parse(parser_.get(), piece.data(), static_cast<int>(piece.size()), last ? 1 : 0) == XML_STATUS_OK)
    return;
  if (failure_) std::rethrow_exception(failure_);
  throw FileError("its XML is damaged: {}", XML_ErrorString(XML_GetErrorCode(parser_.get())));
}

}  // namespace td
