#include "witness/recording/compare.h"

#include "support/error.h"
#include "support/text.h"
#include "tensor/files/convert.h"
#include "tensor/pattern.h"
#include "tensor/statistics.h"

namespace onnxwhy {
namespace {

/// Two programs that prepare the same data in a few steps each, such as (x / 255 - mean) / std,
/// end this many roundings of the largest value apart.
constexpr double kPreparationRoundings = 8;
/// Colours, with or without transparency.
constexpr int64_t kMostChannels = 4;

struct Arrangement {
  std::string description;
  Tensor tensor;
};

double rounding_of(const Tensor& a, const Tensor& b) {
  if (!is_float(a.type()) || !is_float(b.type())) return 0;
  return kPreparationRoundings * std::max(unit_roundoff(a.type()), unit_roundoff(b.type())) *
         std::max(summarize(a).largest(), summarize(b).largest());
}

/// `tensor` seen as [outer, rows, columns], with rows and columns exchanged, or the rows reversed.
Tensor moved(const Tensor& tensor, int64_t rows, int64_t columns, bool exchanged) {
  std::vector<int64_t> offsets(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t inner = i % (rows * columns);
    const int64_t row = exchanged ? inner % rows : rows - 1 - (inner / columns);
    offsets[i] = i - inner + (row * columns) + (exchanged ? inner / rows : inner % columns);
  }
  return take(tensor, tensor.shape(), offsets);
}

/// The usual slips with an image, alone and together.
std::vector<Arrangement> image_slips(const Tensor& image) {
  std::vector<Arrangement> slips;
  if (image.rank() < 3 || image.size() == 0) return slips;
  const int64_t count = image.dim(-3) * image.dim(-2) * image.dim(-1);
  for (const bool first : {true, false}) {
    const int64_t channels = image.dim(first ? -3 : -1);
    if (channels < 2 || channels > kMostChannels) continue;
    const int64_t pixels = count / channels;
    const auto turned = [&](const Tensor& tensor) {
      return first ? moved(tensor, channels, pixels, true) : moved(tensor, pixels, channels, true);
    };
    const std::string colours = "the channels reversed, as BGR is to RGB";
    const std::string layout = first ? "laid out as NHWC, not NCHW" : "laid out as NCHW, not NHWC";
    const Tensor reversed = moved(image, channels, first ? pixels : 1, false);
    slips.push_back({colours, reversed});
    slips.push_back({layout, turned(image)});
    slips.push_back({colours + ", and " + layout, turned(reversed)});
  }
  return slips;
}

bool is_linear(const std::optional<Pattern>& pattern) {
  using Kind = Pattern::Kind;
  return pattern && (pattern->kind == Kind::scaled || pattern->kind == Kind::offset ||
                     pattern->kind == Kind::affine);
}

std::string pattern_of(const Tensor& recorded, const Tensor& given) {
  if (!is_numeric(recorded.type()) || !is_numeric(given.type())) return "";
  const double rounding = rounding_of(recorded, given);
  const std::optional<Pattern> plain = find_pattern(recorded, given, rounding);
  if (recorded.size() == given.size() && !is_linear(plain) &&
      !(plain && plain->kind == Pattern::Kind::reversed)) {
    const Tensor alike = given.reshaped(recorded.shape());
    for (const auto& [description, tensor] : image_slips(recorded)) {
      if (difference(tensor, alike).largest() <= rounding) return description;
      const std::optional<Pattern> rest = find_pattern(tensor, alike, rounding);
      if (is_linear(rest)) return fmt::format("{}, and {}", description, rest->description);
    }
  }
  return plain ? plain->description : "";
}

}  // namespace

std::string InputDifference::how() const {
  if (!pattern.empty()) return pattern;
  const Difference gap = difference(recorded, given);
  if (!gap.same_shape) return fmt::format("{} in place of {}", describe(given), describe(recorded));
  return fmt::format("other values in {} of {}{}", gap.unequal, counted(given.size(), "element"),
                     gap.max_abs > 0 ? ", by up to " + brief(gap.max_abs) : "");
}

std::vector<InputDifference> compare_inputs(const NamedTensors& recorded,
                                            const NamedTensors& given) {
  std::vector<InputDifference> differences;
  for (size_t i = 0; i < recorded.size(); ++i) {
    const auto& [name, tensor] = recorded[i];
    auto partner = std::ranges::find(given, name, &NamedTensor::name);
    if (partner == given.end() && given.size() == recorded.size()) partner = given.begin() + i;
    if (partner == given.end() ||
        difference(tensor, partner->tensor).largest() <= rounding_of(tensor, partner->tensor))
      continue;
    differences.push_back({name, tensor, partner->tensor, pattern_of(tensor, partner->tensor)});
  }
  return differences;
}

std::vector<std::string> compare_environments(const std::map<std::string, std::string>& first,
                                              const std::string& first_place,
                                              const std::map<std::string, std::string>& second,
                                              const std::string& second_place) {
  std::vector<std::string> facts;
  for (const auto& [key, value] : first) {
    const auto other = second.find(key);
    if (other == second.end() || other->second == value) continue;
    facts.push_back(fmt::format("{} is `{}` {} and `{}` {}", key, value, first_place, other->second,
                                second_place));
  }
  return facts;
}

}  // namespace onnxwhy
