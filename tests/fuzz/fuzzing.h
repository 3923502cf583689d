#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tensor/value.h"

// What the fuzz targets share. Any exception but an Error ends a target as a finding.
namespace onnxwhy {

/// Runs `action` under small limits, so that a hostile size is refused instead of being slow.
void refusing_errors(const std::function<void()>& action);

/// A copy of exactly this size, so that ASan sees a read past its end.
Bytes copy_of(const uint8_t* data, size_t size);

/// Reads every element, as the user of a parser's or a kernel's result would.
void read_through(const Value& value);

/// The seeded choices of one mutation.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  /// From 0 to `count` - 1.
  int below(size_t count);
  bool one_in(int count) { return below(count) == 0; }
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }
  /// A neighbour of `value`, a small number, or one at which arithmetic overflows.
  int64_t integer_near(int64_t value);
  double real();

 private:
  uint64_t state_;
};

/// By libFuzzer's own mutations.
std::string mutate_bytes(std::string_view bytes);

/// Changes one value of a JSON text. Returns other text with its bytes mutated.
std::string mutate_json(std::string_view text, Dice& dice);

/// Changes the JSON or one blob of a frame, and keeps the sizes in its head true.
std::string mutate_frame(std::string_view frame, Dice& dice);

/// The body of an LLVMFuzzerCustomMutator. Changing bytes blindly rarely gets past sizes and
/// checksums, so most mutations are `mutate`'s, which throws an Error for what it cannot take
/// apart.
size_t mutate_in_place(uint8_t* data, size_t size, size_t capacity, unsigned seed,
                       std::string (*mutate)(std::string_view, Dice&));

}  // namespace onnxwhy
