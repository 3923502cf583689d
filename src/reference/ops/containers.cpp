// Sequences and optionals.

#include "reference/machinery/axes.h"
#include "reference/machinery/strided.h"
#include "support/limits.h"

namespace onnxwhy {
namespace {

const Value& first_input(const Inputs& in) {
  if (!in.has(0)) fail("the input holds no value");
  return in.values()[0];
}

const Values& items_of(const Inputs& in) { return first_input(in).items(); }

Kernel sequence_empty(const Node& /*node*/) {
  return [](const Inputs& /*in*/) -> Values { return {Value::sequence({})}; };
}

Kernel sequence_construct(const Node& /*node*/) {
  return [](const Inputs& in) -> Values {
    return {Value::sequence({in.values().begin(), in.values().end()})};
  };
}

Kernel sequence_length(const Node& /*node*/) {
  return [](const Inputs& in) -> Values {
    return {Tensor::of_integers(DType::i64, {}, {std::ssize(items_of(in))})};
  };
}

Kernel sequence_at(const Node& /*node*/) {
  return [](const Inputs& in) -> Values {
    const Values& items = items_of(in);
    return {items[normalize_index(in[1].integer(), std::ssize(items))]};
  };
}

Kernel sequence_insert(const Node& /*node*/) {
  return [](const Inputs& in) -> Values {
    Values items = items_of(in);
    const int64_t size = std::ssize(items);
    const int64_t position = in.has(2) ? in[2].integer() : size;
    items.insert(items.begin() + (position == size ? size : normalize_index(position, size)),
                 in[1]);
    return {Value::sequence(std::move(items))};
  };
}

Kernel sequence_erase(const Node& /*node*/) {
  return [](const Inputs& in) -> Values {
    Values items = items_of(in);
    items.erase(items.begin() +
                normalize_index(in.has(1) ? in[1].integer() : -1, std::ssize(items)));
    return {Value::sequence(std::move(items))};
  };
}

Kernel concat_from_sequence(const Node& node) {
  const int64_t axis = node.integer("axis");
  const bool new_axis = node.flag("new_axis");
  return [=](const Inputs& in) -> Values {
    std::vector<Tensor> parts;
    for (const Value& item : items_of(in)) parts.push_back(item.tensor());
    return {new_axis ? stack(std::move(parts), axis) : concatenate(std::move(parts), axis)};
  };
}

/// Parts of size `chunk`, of which the last may be smaller.
std::vector<int64_t> chunks(int64_t length, int64_t chunk) {
  if (chunk < 1) fail("`split` must be positive, not {}", chunk);
  if (length / chunk > limits().loop_iterations) {
    fail<LimitExceeded>("a sequence of {} parts is longer than --max-loop-iterations allows",
                        length / chunk);
  }
  std::vector<int64_t> sizes(length / chunk, chunk);
  if (length % chunk != 0) sizes.push_back(length % chunk);
  return sizes;
}

Kernel split_to_sequence(const Node& node) {
  const int64_t axis = node.integer("axis", 0);
  const bool keep_dims = node.flag("keepdims", true);
  return [=](const Inputs& in) -> Values {
    const Tensor& x = in[0];
    const bool listed = in.has(1) && in[1].rank() > 0;
    const auto sizes =
        listed ? in[1].integer_list() : chunks(x.dim(axis), in.has(1) ? in[1].integer() : 1);
    Values items;
    for (const Tensor& part : split(x, axis, sizes)) {
      items.emplace_back(in.has(1) || keep_dims ? part : unstack(part, axis, 0));
    }
    return {Value::sequence(std::move(items))};
  };
}

/// An optional is its content or nothing, so making one is the identity too.
Kernel identity(const Node& /*node*/) {
  return [](const Inputs& in) -> Values { return {in.has(0) ? in.values()[0] : Value()}; };
}

Kernel optional_has_element(const Node& /*node*/) {
  return [](const Inputs& in) -> Values {
    return {Tensor::of_integers(DType::boolean, {}, {in.has(0) ? 1 : 0})};
  };
}

Kernel optional_get_element(const Node& /*node*/) {
  return [](const Inputs& in) -> Values { return {first_input(in)}; };
}

}  // namespace

std::vector<Operator> containers_operators() {
  using enum Rounding;
  return {
      {"ConcatFromSequence", concat_from_sequence, exact},
      {"Identity", identity, exact},
      {"Optional", identity, exact},
      {"OptionalGetElement", optional_get_element, exact},
      {"OptionalHasElement", optional_has_element, exact},
      {"SequenceAt", sequence_at, exact},
      {"SequenceConstruct", sequence_construct, exact},
      {"SequenceEmpty", sequence_empty, exact},
      {"SequenceErase", sequence_erase, exact},
      {"SequenceInsert", sequence_insert, exact},
      {"SequenceLength", sequence_length, exact},
      {"SplitToSequence", split_to_sequence, exact},
  };
}

}  // namespace onnxwhy
