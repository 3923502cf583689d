#include "fuzzing.h"

#include <cmath>

#include "support/limits.h"
#include "support/parallel.h"
#include "witness/protocol/frame.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace onnxwhy {
namespace {

/// Enough for ONNX's node tests, and little enough that unoptimized kernels stay quick.
constexpr int64_t kTensorBytes = 128 << 10;
constexpr int64_t kLoopIterations = 20;
/// The room for one mutation of bytes to insert.
constexpr size_t kGrowth = 64;

void set_up() {
  limits().tensor_bytes = kTensorBytes;
  limits().expanded_bytes = kTensorBytes;
  limits().loop_iterations = kLoopIterations;
  set_thread_count(1);
}

}  // namespace

void refusing_errors(const std::function<void()>& action) {
  [[maybe_unused]] static const bool ready = (set_up(), true);
  try {
    action();
  } catch (const Error& error) {
    if (*error.what() == '\0') throw;
  }
}

Bytes copy_of(const uint8_t* data, size_t size) {
  const auto owner = std::make_shared<const std::vector<uint8_t>>(data, data + size);
  return {owner, std::as_bytes(std::span(*owner))};
}

void read_through(const Value& value) {
  for (const auto& [name, tensor] : flatten("", value)) tensor.widened().narrowed();
}

int Dice::below(size_t count) {
  state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;  // Knuth's
  return static_cast<int>(((state_ ^ (state_ >> 29U)) * 0xbf58476d1ce4e5b9U >> 33U) % count);
}

int64_t Dice::integer_near(int64_t value) {
  if (one_in(3)) return static_cast<int64_t>(static_cast<uint64_t>(value) + pick({-1, 1}));
  if (one_in(2)) return pick({-3, -2, -1, 0, 0, 0, 1, 1, 2, 3, 4, 5, 8, 16, 27, 100});
  return pick<int64_t>({INT64_MIN, -INT64_MAX, INT64_MAX, INT64_MAX - 1, INT32_MIN, INT32_MAX,
                        1LL << 31, 1LL << 32, 1LL << 40, -(1LL << 40), 1LL << 58, 1LL << 62});
}

double Dice::real() {
  return pick<double>(
      {0, -1, 0.5, 1, 2, 3, 1e-30, 1e4, 3e9, 1e12, 1e19, -1e19, 3e38, NAN, INFINITY, -INFINITY});
}

std::string mutate_bytes(std::string_view bytes) {
  std::string changed(bytes);
  changed.resize(bytes.size() + kGrowth);
  auto* const data = reinterpret_cast<uint8_t*>(changed.data());
  changed.resize(LLVMFuzzerMutate(data, bytes.size(), changed.size()));
  return changed;
}

std::string mutate_frame(std::string_view frame, Dice& dice) {
  Frame parts = parse_frame(bytes_of(std::string(frame)));
  if (!parts.blobs.empty() && dice.one_in(8)) {
    Bytes& blob = parts.blobs[dice.below(parts.blobs.size())];
    blob = bytes_of(mutate_bytes(blob.text()));
  } else {
    parts.text = mutate_json(parts.text, dice);
  }
  std::string whole = frame_head(parts);
  for (const Bytes& blob : parts.blobs) whole += blob.text();
  return whole;
}

size_t mutate_in_place(uint8_t* data, size_t size, size_t capacity, unsigned seed,
                       std::string (*mutate)(std::string_view, Dice&)) {
  Dice dice(seed);
  std::string changed;
  if (size > 0 && !dice.one_in(8)) {
    refusing_errors([&] { changed = mutate({reinterpret_cast<const char*>(data), size}, dice); });
  }
  if (changed.empty() || changed.size() > capacity) return LLVMFuzzerMutate(data, size, capacity);
  std::ranges::copy(changed, data);
  return changed.size();
}

}  // namespace onnxwhy
