#include "witness/inputs/generate.h"

#include <functional>
#include <random>

#include "support/error.h"
#include "tensor/files/layout.h"
#include "witness/inputs/declared.h"
#include "witness/inputs/sizes.h"

namespace onnxwhy {
namespace {

/// Away from zero, so that a root, a logarithm or a quotient stays tame.
constexpr Range kPositiveReals{0.5, 1.5};
constexpr Range kSmallIntegers{0, 9};
constexpr Range kPositiveIntegers{1, 9};
/// As sizes they multiply, so they are kept small.
constexpr Range kSizes{1, 3};
/// Every double up to here converts to int64.
constexpr double kLargestDrawn = 0x1p62;
constexpr int kSequenceItems = 2;

class Generator {
 public:
  Generator(const ValueInfo& input, const Sizes& sizes, const ValueUsage& usage, std::seed_seq seed)
      : input_(input),
        sizes_(sizes),
        usage_(usage),
        shape_(sizes.of_input.at(input.name)),
        random_(seed) {}

  Tensor make(const std::optional<Range>& range) try {
    if (range) return uniform(*range);
    if (is_float(input_.type)) return reals();
    if (input_.type == DType::boolean) return booleans();
    if (is_integer(input_.type)) return integers();
    if (input_.type == DType::string) return words();
    fail("cannot generate the input `{}`, which is {}; give it with --inputs", input_.name,
         describe(input_));
  } catch (const LimitExceeded& error) {
    fail<LimitExceeded>("cannot generate the input `{}`, which is {}: {}", input_.name,
                        describe(input_), error.what());
  }

 private:
  /// Element i is `value(i)`, within the type's range.
  Tensor each(const std::function<double(int64_t)>& value) const {
    const double lowest = lowest_of(input_.type);
    const double largest = largest_of(input_.type);
    const int64_t count = count_of(shape_);
    if (is_float(input_.type)) {
      const Buffer<double> values(count);
      for (int64_t i = 0; i < count; ++i) values[i] = std::clamp(value(i), lowest, largest);
      return Tensor(input_.type, shape_, values).narrowed();
    }
    const Buffer<int64_t> values(count);
    for (int64_t i = 0; i < count; ++i) {
      values[i] = static_cast<int64_t>(std::clamp(value(i), lowest, largest));
    }
    return Tensor(input_.type, shape_, values).narrowed();
  }

  Tensor uniform(Range range) {
    if (is_float(input_.type)) {
      std::uniform_real_distribution<double> draw(range.low, range.high);
      return each([&](int64_t) { return draw(random_); });
    }
    const auto whole = [](double end) {
      return static_cast<int64_t>(std::clamp(end, -kLargestDrawn, kLargestDrawn));
    };
    std::uniform_int_distribution<int64_t> draw(whole(range.low), whole(range.high));
    return each([&](int64_t) { return static_cast<double>(draw(random_)); });
  }

  Tensor all(double value) { return uniform({value, value}); }
  int64_t row_length() const { return shape_.empty() ? 1 : shape_.back(); }
  bool named_mask() const { return mentions(input_.name, {"mask"}); }

  Tensor reals() {
    if (usage_.largest_index && *usage_.largest_index > 0) {
      std::uniform_int_distribution<int64_t> draw(0, *usage_.largest_index);
      return each([&](int64_t) { return static_cast<double>(draw(random_)); });
    }
    // Ones hide nothing, whether the mask is multiplied, added or subtracted from one.
    if (named_mask()) return all(1);
    if (usage_.positive) return uniform(kPositiveReals);
    std::normal_distribution<double> draw;
    return each([&](int64_t) { return draw(random_); });
  }

  Tensor booleans() {
    if (usage_.training_switch) return all(0);
    if (count_of(shape_) == 1) return all(1);
    if (!named_mask()) return uniform({0, 1});
    // True may mean "keep" or "hide". With both in each row, no row is all hidden.
    const bool padding = mentions(input_.name, {"pad"});
    const int64_t length = row_length();
    return each([&](int64_t i) { return (length > 1 && i % length == length - 1) == padding; });
  }

  Tensor integers() {
    const auto largest = static_cast<double>(usage_.largest_index.value_or(INT64_MAX));
    if (mentions(input_.name, {"position", "pos_id"})) {
      return each([&](int64_t i) {
        return std::min(static_cast<double>(sizes_.past + i % row_length()), largest);
      });
    }
    if (named_mask()) return all(std::min(1.0, largest));
    if (usage_.largest_index) return uniform({0, largest});
    if (usage_.lengths || (shape_.size() <= 1 && mentions(input_.name, {"len"}))) {
      return all(static_cast<double>(sizes_.sequence));
    }
    if (usage_.mask && shape_.size() >= 2) return all(1);
    if (mentions(input_.name, {"type_id", "segment"})) return all(0);
    if (usage_.size) return uniform(kSizes);
    if (usage_.positive) return uniform(kPositiveIntegers);
    // Pixels and quantized activations use their whole range.
    if (bits_of(input_.type) <= 8)
      return uniform({lowest_of(input_.type), largest_of(input_.type)});
    return uniform(kSmallIntegers);
  }

  Tensor words() {
    check_expansion(0, byte_count(shape_, sizeof(std::string)));
    std::uniform_int_distribution<int64_t> draw('a', 'z');
    std::vector<std::string> words(count_of(shape_));
    for (std::string& word : words) word = static_cast<char>(draw(random_));
    return {shape_, std::move(words)};
  }

  const ValueInfo& input_;
  const Sizes& sizes_;
  ValueUsage usage_;
  Shape shape_;
  std::mt19937_64 random_;
};

}  // namespace

GivenInputs generate_inputs(const Graph& graph, const ShapeChoices& choices,
                            const std::map<std::string, Range>& ranges, int64_t seed) {
  const UsageFinder finder(graph);
  const Sizes sizes = choose_sizes(graph, finder, choices);
  GivenInputs given;
  int64_t position = 0;
  for (const ValueInfo& input : graph.inputs) {
    if (input.kind == Value::Kind::map) {
      fail("cannot generate the input `{}`, which is a map; give it with --inputs", input.name);
    }
    Generator generator(input, sizes, finder.values_of(input.name, sizes.of_input),
                        {seed, seed >> 32, position++});
    const auto chosen = ranges.find(input.name);
    const auto range = chosen == ranges.end() ? std::nullopt : std::optional(chosen->second);
    if (input.kind == Value::Kind::tensor) {
      given.arguments.push_back({input.name, false, generator.make(range)});
      continue;
    }
    Values items;
    for (int i = 0; i < kSequenceItems; ++i) items.emplace_back(generator.make(range));
    given.containers[input.name] = Value::sequence(std::move(items));
  }
  if (!graph.inputs.empty()) {
    given.notes.push_back(fmt::format("the inputs were generated with seed {}", seed));
  }
  return given;
}

}  // namespace onnxwhy
