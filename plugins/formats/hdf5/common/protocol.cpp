#include "plugins/formats/hdf5/common/protocol.h"

#include <cstring>
#include <map>

#include "engine/base/literal.h"

namespace td::hdf5 {
namespace {

/// Carries fields to bytes or back, so that each structure names its own only once.
class Coder {
 public:
  Coder() = default;
  explicit Coder(std::string bytes) : bytes_(std::move(bytes)), decoding_(true) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (carry(fields), ...);
  }
  std::string takeBytes() { return std::move(bytes_); }

 private:
  void requireLeft(std::size_t count) const {
    if (decoding_ && count > bytes_.size() - position_) throw FileError("the file is damaged");
  }

  void carryBytes(void* bytes, std::size_t count) {
    requireLeft(count);
    if (decoding_) {
      std::memcpy(bytes, bytes_.data() + std::exchange(position_, position_ + count), count);
    } else {
      bytes_.append(static_cast<const char*>(bytes), count);
    }
  }

  template <class Sequence>
  void carrySize(Sequence& sequence) {
    std::size_t size = sequence.size();
    carry(size);
    requireLeft(size);
    sequence.resize(size);
  }

  template <class Number>
    requires std::is_scalar_v<Number>
  void carry(Number& number) {
    carryBytes(&number, sizeof number);
  }

  void carry(std::string& text) {
    carrySize(text);
    carryBytes(text.data(), text.size());
  }

  template <class Item>
  void carry(std::vector<Item>& items) {
    carrySize(items);
    for (Item& item : items) carry(item);
  }

  template <class Item>
  void carry(std::optional<Item>& item) {
    bool present = item.has_value();
    carry(present);
    if (present) carry(item ? *item : item.emplace());
  }

  /// Many datasets share a few long scales, which therefore travel once.
  template <class Table, class Items>
  void carryShared(std::shared_ptr<const Table>& table, Items itemsOf) {
    auto identity = reinterpret_cast<std::uintptr_t>(table.get());
    carry(identity);
    if (identity == 0) return;
    std::shared_ptr<const void>& known = tables_[identity];
    if (!known) {
      std::remove_cvref_t<decltype(itemsOf(*table))> items;
      if (table) items = itemsOf(*table);
      carry(items);
      known = table ? table : std::make_shared<const Table>(std::move(items));
    }
    table = std::static_pointer_cast<const Table>(known);
  }

  void carry(Value::Map& map) {
    std::string text = literal(map);
    carry(text);
    if (decoding_) map = parseLiteral(text).map();
  }

  void carry(Unit& unit) {
    std::string text = unit.text();
    carry(text);
    if (decoding_) unit = Unit(text);
  }

  void carry(Axis& axis) {
    (*this)(axis.name, axis.size, axis.unit, axis.base, axis.spacing, axis.first, axis.roll);
    carryShared(axis.uneven, [](const UnevenCoordinates& uneven) { return uneven.values; });
    carryShared(axis.labels, std::identity());
  }

  void carry(Description& it) { (*this)(it.type, it.axes, it.unit, it.attributes); }
  void carry(Unpacking& it) { (*this)(it.shift, it.scale, it.offset, it.missing, it.lowest, it.highest); }
  void carry(Box& it) { (*this)(it.start, it.count, it.step); }
  void carry(Stored& it) {
    (*this)(it.path, it.element, it.type, it.shape, it.chunk, it.offset, it.otherFiles);
  }
  void carry(Question& it) { (*this)(it.topic, it.file, it.options, it.memoryLimit, it.stored, it.box); }
  void carry(Listed& it) {
    (*this)(it.key, it.problem, it.remedy, it.auxiliary, it.warnings, it.stored, it.unpacking, it.description,
            it.savedDescription);
  }

  std::string bytes_;
  bool decoding_ = false;
  std::size_t position_ = 0;
  std::map<std::uintptr_t, std::shared_ptr<const void>> tables_;
};

}  // namespace

template <class Message>
std::string encoded(Message message) {
  Coder coder;
  coder(message);
  return coder.takeBytes();
}

template <class Message>
Message decoded(std::string bytes) {
  Message message;
  Coder(std::move(bytes))(message);
  return message;
}

template std::string encoded(Question);
template std::string encoded(std::vector<Listed>);
template std::string encoded(std::vector<std::string>);
template Question decoded(std::string);
template std::vector<Listed> decoded(std::string);
template std::vector<std::string> decoded(std::string);

}  // namespace td::hdf5
