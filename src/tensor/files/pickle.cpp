#include "tensor/files/pickle.h"

#include <bit>
#include <unordered_map>

#include "support/error.h"
#include "support/limits.h"
#include "tensor/files/layout.h"

namespace onnxwhy {
namespace {

using Kind = PickleObject::Kind;

/// A tensor takes about 30 objects.
constexpr size_t kObjectsPerEntry = 100;

enum class Opcode : uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binary_bytes = 'B',
  short_bytes = 'C',
  binary_float = 'G',
  int32 = 'J',
  uint8 = 'K',
  uint16 = 'M',
  none = 'N',
  persistent_id = 'Q',
  reduce = 'R',
  binary_string = 'T',
  short_string = 'U',
  unicode = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  get = 'h',
  long_get = 'j',
  put = 'q',
  long_put = 'r',
  set_item = 's',
  tuple = 't',
  set_items = 'u',
  empty_dict = '}',
  protocol = 0x80,
  new_object = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  new_true = 0x88,
  new_false = 0x89,
  long1 = 0x8a,
  short_unicode = 0x8c,
  empty_set = 0x8f,
  add_items = 0x90,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95,
};

[[noreturn]] void damaged() { fail("its pickle is damaged"); }

class Machine {
 public:
  Machine(const Bytes& bytes, size_t offset) : bytes_(bytes), at_(offset) {}

  Pickle run() && {
    for (Opcode opcode; (opcode = static_cast<Opcode>(number(1))) != Opcode::stop;) {
      if (!push_scalar(opcode) && !combine(opcode) && !keep_books(opcode)) {
        fail("expected tensors, found a pickle with the instruction {:#04x}",
             static_cast<int>(opcode));
      }
      const size_t most = kObjectsPerEntry * limits().entries;
      if (pickle_.objects.size() + stack_.size() + marks_.size() + memo_.size() > most) {
        fail<LimitExceeded>("its pickle holds more than {} objects (--max-entries raises that)",
                            most);
      }
    }
    pickle_.root = top();
    pickle_.end = at_;
    return std::move(pickle_);
  }

 private:
  std::string_view take(uint64_t size) {
    const std::string_view text = slice_bytes(bytes_, at_, size, "pickle").text();
    at_ += size;
    return text;
  }

  uint64_t number(int size) {
    const uint64_t value = read_little_endian(bytes_, at_, size, "pickle");
    at_ += size;
    return value;
  }

  std::string_view line() {
    const size_t newline = bytes_.text().find('\n', at_);
    if (newline == std::string_view::npos) damaged();
    const std::string_view text = take(newline - at_);
    take(1);
    return text;
  }

  bool push(PickleObject object) {
    stack_.push_back(pickle_.objects.size());
    pickle_.objects.push_back(std::move(object));
    return true;
  }

  bool push_integer(int64_t value) { return push({.kind = Kind::integer, .integer = value}); }
  bool push_text(std::string_view text) { return push({.kind = Kind::text, .text = text}); }

  bool push_long(int size) {
    if (size > 8) return push({.kind = Kind::text, .text = take(size)});
    if (size == 0) return push_integer(0);
    const int unused = 64 - 8 * size;
    return push_integer(static_cast<int64_t>(number(size) << unused) >> unused);
  }

  size_t top() const {
    if (stack_.empty()) damaged();
    return stack_.back();
  }

  std::vector<size_t> pop(size_t count) {
    if (count > stack_.size()) damaged();
    std::vector<size_t> items(stack_.end() - static_cast<int64_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<size_t> pop_to_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) damaged();
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  bool add_to_top(const std::vector<size_t>& items, Kind kind) {
    PickleObject& container = pickle_.objects[top()];
    if (kind == Kind::dict && items.size() % 2 != 0) damaged();
    // A subclass such as OrderedDict is made by a call and then filled: only its items count.
    if (container.kind == Kind::call) container = {.kind = kind};
    if (container.kind != kind) damaged();
    container.items.insert(container.items.end(), items.begin(), items.end());
    return true;
  }

  bool push_scalar(Opcode opcode) {
    switch (opcode) {
      case Opcode::none:
        return push({});
      case Opcode::new_true:
      case Opcode::new_false:
        return push({.kind = Kind::boolean, .integer = opcode == Opcode::new_true});
      case Opcode::uint8:
        return push_integer(static_cast<int64_t>(number(1)));
      case Opcode::uint16:
        return push_integer(static_cast<int64_t>(number(2)));
      case Opcode::int32:
        return push_long(4);
      case Opcode::long1:
        return push_long(static_cast<int>(number(1)));
      case Opcode::binary_float:
        return push(
            {.kind = Kind::real, .real = std::bit_cast<double>(__builtin_bswap64(number(8)))});
      case Opcode::short_bytes:
      case Opcode::short_string:
      case Opcode::short_unicode:
        return push_text(take(number(1)));
      case Opcode::binary_bytes:
      case Opcode::binary_string:
      case Opcode::unicode:
        return push_text(take(number(4)));
      default:
        return false;
    }
  }

  bool combine(Opcode opcode) {
    switch (opcode) {
      case Opcode::empty_list:
      case Opcode::empty_set:
      case Opcode::empty_tuple:
        return push({.kind = Kind::list});
      case Opcode::empty_dict:
        return push({.kind = Kind::dict});
      case Opcode::tuple:
        return push({.kind = Kind::list, .items = pop_to_mark()});
      case Opcode::tuple1:
        return push({.kind = Kind::list, .items = pop(1)});
      case Opcode::tuple2:
        return push({.kind = Kind::list, .items = pop(2)});
      case Opcode::tuple3:
        return push({.kind = Kind::list, .items = pop(3)});
      case Opcode::append:
        return add_to_top(pop(1), Kind::list);
      case Opcode::add_items:
      case Opcode::appends:
        return add_to_top(pop_to_mark(), Kind::list);
      case Opcode::set_item:
        return add_to_top(pop(2), Kind::dict);
      case Opcode::set_items:
        return add_to_top(pop_to_mark(), Kind::dict);
      case Opcode::global:
        push_text(line());
        push_text(line());
        [[fallthrough]];
      case Opcode::stack_global:
        return push({.kind = Kind::global, .items = pop(2)});
      case Opcode::new_object:
      case Opcode::reduce:
        return push({.kind = Kind::call, .items = pop(2)});
      case Opcode::persistent_id:
        return push({.kind = Kind::persistent, .items = pop(1)});
      default:
        return false;
    }
  }

  bool keep_books(Opcode opcode) {
    switch (opcode) {
      case Opcode::protocol:
        take(1);
        return true;
      case Opcode::frame:
        take(8);
        return true;
      case Opcode::mark:
        marks_.push_back(stack_.size());
        return true;
      case Opcode::build:  // An object's attributes hold nothing that we read.
        pop(1);
        return true;
      case Opcode::memoize:
        memo_.emplace(memo_.size(), top());
        return true;
      case Opcode::put:
      case Opcode::long_put:
        memo_[number(opcode == Opcode::put ? 1 : 4)] = top();
        return true;
      case Opcode::get:
      case Opcode::long_get: {
        const auto found = memo_.find(number(opcode == Opcode::get ? 1 : 4));
        if (found == memo_.end()) damaged();
        stack_.push_back(found->second);
        return true;
      }
      default:
        return false;
    }
  }

  const Bytes& bytes_;
  size_t at_;
  Pickle pickle_;
  std::vector<size_t> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, size_t> memo_;
};

}  // namespace

const PickleObject& Pickle::item(const PickleObject& parent, size_t index, Kind kind) const {
  if (index >= parent.items.size() || objects[parent.items[index]].kind != kind) damaged();
  return objects[parent.items[index]];
}

Pickle parse_pickle(const Bytes& bytes, size_t offset) { return Machine(bytes, offset).run(); }

}  // namespace onnxwhy
