#include "witness/inputs/sizes.h"

#include "support/error.h"
#include "witness/inputs/declared.h"
#include "witness/inputs/size_formula.h"

namespace onnxwhy {
namespace {

/// One item is what every file was exported for; probes try more.
constexpr int64_t kBatch = 1;
/// Short enough for the position table of a toy model, and long enough for a mask to matter.
constexpr int64_t kLength = 8;
/// Unlike `kLength`, so that mixing the two up shows.
constexpr int64_t kPastLength = 4;
constexpr int64_t kColourChannels = 3;
constexpr int64_t kSmallSide = 32;
/// An image that is shrunk this many times or more gets the side that such networks are built for.
constexpr int64_t kBackboneStride = 8;
constexpr int64_t kBackboneSide = 224;

enum class Role : uint8_t { batch, past, total, other };

struct OpenAxis {
  const ValueInfo* input;
  size_t index;
  std::string symbol;
  Role role;
};

bool is_cache(const ValueInfo& input) {
  return mentions(input.name, {"past", "cache"}) && input.shape && input.shape->size() >= 3;
}

bool is_formula(const std::string& symbol) {
  return symbol.find_first_of("+-*/") != std::string::npos;
}

Role role_of(const ValueInfo& input, size_t index, bool has_cache, bool has_batch) {
  const std::string& symbol = (*input.shape)[index].symbol;
  const size_t rank = input.shape->size();
  if (mentions(symbol, {"batch"})) return Role::batch;
  const bool a_length = mentions(symbol, {"seq", "len", "time", "frame", "token"});
  if (index == 0 && !a_length && (rank > 1 || has_batch)) return Role::batch;
  // A cross-attention cache and its mask are as long as the encoder's sequence.
  if (mentions(input.name, {"encoder", "cross"})) return Role::other;
  if (is_cache(input)) return Role::past;
  const bool mask_keys = mentions(input.name, {"mask"}) && index + 1 == rank;
  return has_cache && (mask_keys || mentions(symbol, {"total"})) ? Role::total : Role::other;
}

std::vector<OpenAxis> open_axes(const Graph& graph) {
  bool has_cache = false;
  bool has_batch = false;
  for (const ValueInfo& input : graph.inputs) {
    has_cache |= is_cache(input);
    has_batch |= input.shape && input.shape->size() > 1 && !input.shape->front().fixed();
  }
  std::vector<OpenAxis> axes;
  for (const ValueInfo& input : graph.inputs) {
    for (size_t i = 0; input.shape && i < input.shape->size(); ++i) {
      const Dimension& axis = (*input.shape)[i];
      if (axis.fixed()) continue;
      axes.push_back({&input, i, axis.symbol, role_of(input, i, has_cache, has_batch)});
    }
  }
  return axes;
}

/// The size that weights leave no choice about, if they do.
std::optional<int64_t> forced_size(const OpenAxis& axis, const SizeUsage& usage) {
  if (axis.index == 1 && usage.channels) return usage.channels;
  if (axis.index + 1 == axis.input->shape->size()) return usage.features;
  return std::nullopt;
}

int64_t free_size(const OpenAxis& axis, const SizeUsage& usage) {
  if (mentions(axis.symbol, {"channel"})) return kColourChannels;
  if (usage.spatial_axes == 0 || (!is_float(axis.input->type) && axis.input->shape->size() < 3)) {
    return mentions(axis.symbol, {"height", "width"}) ? kSmallSide : kLength;
  }
  if (usage.side) return *usage.side;
  const bool backbone = usage.spatial_axes == 2 && usage.stride >= kBackboneStride;
  // Two positions are left at the deepest layer, and skip connections line up.
  const int64_t least =
      std::max(backbone ? kBackboneSide : kSmallSide, usage.margin + 2 * usage.stride);
  return (least + usage.stride - 1) / usage.stride * usage.stride;
}

class Chooser {
 public:
  Chooser(const Graph& graph, const UsageFinder& finder, const ShapeChoices& choices)
      : graph_(graph), finder_(finder), choices_(choices), axes_(open_axes(graph)) {}

  Sizes choose() {
    for (const ValueInfo& input : graph_.inputs) sizes_.of_input[input.name] = start_shape(input);
    // Each pass may use what those before it have settled.
    settle([&](const OpenAxis& axis) { return forced_size(axis, usage_of(axis)); });
    const int64_t batch = settled(Role::batch).value_or(kBatch);
    settle_role(Role::batch, batch);
    settle_role(Role::past, settled(Role::past).value_or(kPastLength));
    const auto length = settled(Role::other);
    settle([&](const OpenAxis& axis) -> std::optional<int64_t> {
      if (axis.role != Role::other || is_formula(axis.symbol)) return std::nullopt;
      if (adds_one_token()) return 1;
      const bool follows = length && axis.symbol.empty() && !is_float(axis.input->type);
      return follows ? *length : free_size(axis, usage_of(axis));
    });
    settle([&](const OpenAxis& axis) { return formula_size(axis); });
    sizes_.past = settled(Role::past).value_or(0);
    sizes_.sequence = settled(Role::other).value_or(fixed_length());
    settle_role(Role::total, sizes_.past + sizes_.sequence);
    settle([](const OpenAxis&) { return kLength; });
    return sizes_;
  }

 private:
  Shape start_shape(const ValueInfo& input) const {
    if (const auto chosen = choices_.of_input.find(input.name); chosen != choices_.of_input.end()) {
      return chosen->second;
    }
    if (!input.shape && input.kind == Value::Kind::tensor) {
      fail("the file declares no shape for the input `{0}`; give --shape {0}=SIZES, or --inputs",
           input.name);
    }
    if (!input.shape) return {kLength};
    Shape shape;
    for (const Dimension& axis : *input.shape) {
      shape.push_back(axis.fixed() ? axis.size : known(axis.symbol).value_or(-1));
    }
    return shape;
  }

  std::optional<int64_t> known(const std::string& symbol) const {
    const auto found = choices_.of_axis.find(symbol);
    return found == choices_.of_axis.end() ? std::nullopt : std::optional(found->second);
  }

  int64_t& size_at(const OpenAxis& axis) { return sizes_.of_input[axis.input->name][axis.index]; }

  const SizeUsage& usage_of(const OpenAxis& axis) {
    auto found = usages_.find(axis.input);
    if (found == usages_.end()) {
      found = usages_.emplace(axis.input, finder_.sizes_of(axis.input->name)).first;
    }
    return found->second;
  }

  /// Gives each open axis the size that `rule` has for it, and its namesakes the same.
  void settle(const std::function<std::optional<int64_t>(const OpenAxis&)>& rule) {
    for (const OpenAxis& axis : axes_) {
      if (size_at(axis) >= 0) continue;
      const auto size = rule(axis);
      if (!size) continue;
      size_at(axis) = *size;
      if (axis.symbol.empty()) continue;
      choices_.of_axis[axis.symbol] = *size;
      for (const OpenAxis& other : axes_) {
        if (other.symbol == axis.symbol && size_at(other) < 0) size_at(other) = *size;
      }
    }
  }

  void settle_role(Role role, int64_t size) {
    settle([&](const OpenAxis& axis) {
      const bool waits = role != Role::total && is_formula(axis.symbol);
      return axis.role == role && !waits ? std::optional(size) : std::nullopt;
    });
  }

  /// The size of the first axis in this role that has one, feature axes aside.
  std::optional<int64_t> settled(Role role) {
    for (const OpenAxis& axis : axes_) {
      if (axis.role == role && size_at(axis) >= 0 && !forced_size(axis, usage_of(axis))) {
        return size_at(axis);
      }
    }
    return std::nullopt;
  }

  std::optional<int64_t> formula_size(const OpenAxis& axis) {
    if (!is_formula(axis.symbol)) return std::nullopt;
    return evaluate_size(axis.symbol, [&](const std::string& name) {
      const int64_t usual = axis.role == Role::past ? kPastLength : kLength;
      return choices_.of_axis.emplace(name, usual).first->second;
    });
  }

  /// A mask declared as "past + 1" says that the decoder takes one token at a time.
  bool adds_one_token() const {
    return std::any_of(axes_.begin(), axes_.end(), [](const OpenAxis& axis) {
      return axis.role == Role::total && mentions(axis.symbol, {"past"}) &&
             axis.symbol.ends_with("+ 1");
    });
  }

  int64_t fixed_length() {
    for (const ValueInfo& input : graph_.inputs) {
      const Shape& shape = sizes_.of_input[input.name];
      if (shape.size() >= 2 && !is_cache(input) && shape[1] > 0) return shape[1];
    }
    return 1;
  }

  const Graph& graph_;
  const UsageFinder& finder_;
  ShapeChoices choices_;
  std::vector<OpenAxis> axes_;
  std::map<const ValueInfo*, SizeUsage> usages_;
  Sizes sizes_;
};

}  // namespace

Sizes choose_sizes(const Graph& graph, const UsageFinder& usage, const ShapeChoices& choices) {
  return Chooser(graph, usage, choices).choose();
}

}  // namespace onnxwhy
