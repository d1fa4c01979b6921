#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct XML_ParserStruct;

namespace td {

/// Names come without their namespace prefix, here and in XmlReader.
class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}
  /// Empty if there is no such attribute.
  std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

/// Expat, fed a piece at a time. The handlers may throw. A document type, and so any entity, is refused.
class XmlReader {
 public:
  XmlReader();
  XmlReader(const XmlReader&) = delete;
  XmlReader& operator=(const XmlReader&) = delete;

  /// Throws FileError.
  void feed(std::string_view piece, bool last);

  std::function<void(std::string_view name, const XmlAttributes&)> onStart;
  /// `text` is what stands between the last tag and this one.
  std::function<void(std::string_view name, std::string_view text)> onEnd;

 private:
  template <class Work>
  static void guarded(void* self, const Work& work);

  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::string text_;
  int depth_ = 0;
  std::exception_ptr failure_;
};

}  // namespace td
