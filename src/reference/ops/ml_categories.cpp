#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "reference/contrib/contrib.h"
#include "reference/machinery/strided.h"
#include "reference/ml/scores.h"

namespace onnxwhy {
namespace {

/// Each element as text that is equal where the elements are. All NaNs are one key.
std::vector<std::string> keys_of(const Tensor& tensor) {
  if (tensor.type() == DType::string) return {tensor.strings().begin(), tensor.strings().end()};
  std::vector<std::string> keys;
  if (is_float(tensor.type())) {
    for (const double value : tensor.reals()) {
      keys.push_back(std::isnan(value) ? "nan"
                                       : std::to_string(std::bit_cast<int64_t>(value + 0.0)));
    }
  } else {
    for (const int64_t value : tensor.integers()) keys.push_back(std::to_string(value));
  }
  return keys;
}

/// Where each element of `x` last stands in `keys`, or `keys.size()` if it does not.
std::vector<int64_t> positions_in(const Tensor& keys, const Tensor& x) {
  if (is_float(keys.type()) != is_float(x.type()) ||
      is_integer(keys.type()) != is_integer(x.type())) {
    fail("the keys are {} but the input is {}", describe(keys), describe(x));
  }
  std::unordered_map<std::string, int64_t> known;
  int64_t next = 0;
  for (const std::string& key : keys_of(keys)) known[key] = next++;
  std::vector<int64_t> positions;
  for (const std::string& key : keys_of(x)) {
    const auto found = known.find(key);
    positions.push_back(found == known.end() ? keys.size() : found->second);
  }
  return positions;
}

Tensor look_up(const Tensor& x, const Tensor& keys, const Tensor& values, const Tensor& fallback) {
  if (keys.size() != values.size())
    fail("there are {} keys and {} values", keys.size(), values.size());
  const Tensor table = concatenate({values.reshaped({values.size()}), fallback.reshaped({1})}, 0);
  return take(table, x.shape(), positions_in(keys, x));
}

Tensor integer_vector(const std::vector<int64_t>& values) {
  return Tensor::of_integers(DType::i64, {std::ssize(values)}, values);
}

Tensor string_vector(const std::vector<std::string>& values) {
  return {{std::ssize(values)}, values};
}

Tensor count_up_to(int64_t count) {
  const Buffer<int64_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  return {DType::i64, {count}, values};
}

Tensor default_of(const Node& node, DType type) {
  if (node.has("default_tensor")) return node.tensor("default_tensor");
  if (type == DType::string) return string_vector({node.text("default_string", "_Unused")});
  if (is_float(type)) return Tensor::of_reals(type, {}, {node.real("default_float", -0.0F)});
  return Tensor::of_integers(type, {}, {wrap_to(type, node.integer("default_int64", -1))});
}

/// Maps strings to integers and integers to strings.
Kernel both_ways(const Node& node, const Tensor& strings, const Tensor& integers) {
  return [&node, strings, integers](const Inputs& inputs) -> Values {
    const bool to_integers = inputs[0].type() == DType::string;
    const Tensor& values = to_integers ? integers : strings;
    return {look_up(inputs[0], to_integers ? strings : integers, values,
                    default_of(node, values.type()))};
  };
}

Kernel category_mapper(const Node& node) {
  return both_ways(node, string_vector(node.texts("cats_strings")),
                   integer_vector(node.integers("cats_int64s")));
}

Tensor list_named(const Node& node, const std::string& prefix) {
  if (node.has(prefix + "_tensor")) return node.tensor(prefix + "_tensor");
  const auto floats = node.reals(prefix + "_floats");
  if (!floats.empty()) return Tensor::of_reals(DType::f32, {std::ssize(floats)}, floats);
  return strings_or_integers(node, prefix + "_strings", prefix + "_int64s");
}

Kernel label_encoder(const Node& node) {
  if (node.opset < 2) {
    const Tensor classes = string_vector(node.texts("classes_strings"));
    return both_ways(node, classes, count_up_to(classes.size()));
  }
  return [&node, keys = list_named(node, "keys"),
          values = list_named(node, "values")](const Inputs& inputs) -> Values {
    return {look_up(inputs[0], keys, values, default_of(node, values.type()))};
  };
}

Tensor cast(const Tensor& x, DType type) {
  return x.type() == type ? x : compute("Cast", {x}, {{"to", static_cast<int64_t>(type)}});
}

Kernel one_hot_encoder(const Node& node) {
  return [categories = strings_or_integers(node, "cats_strings", "cats_int64s"),
          allow_unknown = node.flag("zeros", true)](const Inputs& inputs) -> Values {
    const Tensor& x = inputs[0];
    const auto positions = positions_in(categories, is_float(x.type()) ? cast(x, DType::i64) : x);
    Shape shape = x.shape();
    shape.push_back(categories.size());
    const Buffer<double> y(count_of(shape), 0);
    for (int64_t i = 0; i < x.size(); ++i) {
      if (positions[i] < categories.size()) {
        y[i * categories.size() + positions[i]] = 1;
      } else if (!allow_unknown) {
        fail("element {} is in no category, and `zeros` is 0", i);
      }
    }
    return {Tensor(DType::f32, shape, y)};
  };
}

struct Map {
  Tensor keys;
  Tensor values;
};

Map map_in(const Inputs& inputs) {
  if (!inputs.has(0) || inputs.values()[0].kind() != Value::Kind::map)
    fail("the input must be a map");
  const Values& parts = inputs.values()[0].items();
  return {parts[0].tensor(), parts[1].tensor()};
}

Kernel dict_vectorizer(const Node& node) {
  return [vocabulary = strings_or_integers(node, "string_vocabulary", "int64_vocabulary")](
             const Inputs& inputs) -> Values {
    const auto [keys, values] = map_in(inputs);
    return {
        look_up(vocabulary, keys, values, zero_of(values.type())).reshaped({1, vocabulary.size()})};
  };
}

Kernel cast_map(const Node& node) {
  const DType type = std::array{DType::f32, DType::string, DType::i64}.at(
      choice_index(node, "cast_to", {"TO_FLOAT", "TO_STRING", "TO_INT64"}));
  const bool sparse = choice_index(node, "map_form", {"DENSE", "SPARSE"}) == 1;
  return [&node, type, sparse](const Inputs& inputs) -> Values {
    const auto [keys, values] = map_in(inputs);
    std::vector<int64_t> sorted = keys.integer_list();
    std::sort(sorted.begin(), sorted.end());
    const Tensor wanted = sparse ? count_up_to(node.integer("max_map", 1)) : integer_vector(sorted);
    const Tensor padding = cast(integer_vector({0}), type);
    return {look_up(wanted, keys, cast(values, type), padding).reshaped({1, wanted.size()})};
  };
}

Kernel zip_map(const Node& node) {
  return [labels = strings_or_integers(node, "classlabels_strings", "classlabels_int64s")](
             const Inputs& inputs) -> Values {
    const Tensor rows = as_rows(inputs[0]).retyped(DType::f32);
    expect_shape("the input", rows, {-1, labels.size()});
    Values maps;
    for (int64_t row = 0; row < rows.dim(0); ++row)
      maps.push_back(Value::map(labels, unstack(rows, 0, row)));
    return {Value::sequence(std::move(maps))};
  };
}

}  // namespace

std::vector<Operator> ml_categories_operators() {
  return {
      {"CategoryMapper", category_mapper, Rounding::exact, kMachineLearning},
      {"LabelEncoder", label_encoder, Rounding::discrete, kMachineLearning},
      {"OneHotEncoder", one_hot_encoder, Rounding::discrete, kMachineLearning},
      {"DictVectorizer", dict_vectorizer, Rounding::exact, kMachineLearning},
      {"CastMap", cast_map, Rounding::discrete, kMachineLearning},
      {"ZipMap", zip_map, Rounding::exact, kMachineLearning},
  };
}

}  // namespace onnxwhy
