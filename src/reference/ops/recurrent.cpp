#include <limits>

#include "reference/machinery/axes.h"
#include "reference/machinery/strided.h"
#include "reference/nn/activation.h"
#include "reference/nn/checks.h"
#include "reference/nn/gemm.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

enum class Direction : uint8_t { forward, reverse, bidirectional };

// The inputs.
constexpr size_t kX = 0;
constexpr size_t kW = 1;
constexpr size_t kR = 2;
constexpr size_t kB = 3;
constexpr size_t kLengths = 4;
constexpr size_t kInitialHidden = 5;
constexpr size_t kInitialCell = 6;
constexpr size_t kPeepholes = 7;

/// One direction's weights, and the state of all items of the batch.
struct Layer {
  int64_t batch;
  int64_t size;
  std::span<const double> recurrence;  ///< [gates * size, size]
  std::span<const double> recurrence_bias;
  std::span<const double> peepholes;
  std::span<const Activation> activations;
  double clip;
  bool variant;  ///< GRU's linear_before_reset, LSTM's input_forget
  Buffer<double> hidden;
  Buffer<double> cell;

  /// `state` times the recurrence of `count` gates from `first` on, plus their bias.
  Buffer<double> recur(const Buffer<double>& state, int64_t first, int64_t count) const {
    const int64_t width = count * size;
    const Buffer<double> sums(batch * width);
    for (int64_t item = 0; item < batch; ++item) {
      std::copy_n(&recurrence_bias[first * size], width, &sums[item * width]);
    }
    multiply({.rows = batch,
              .columns = width,
              .depth = size,
              .a = {state.data(), size},
              .b = {&recurrence[first * size * size], size, true},
              .c = sums.data(),
              .accumulate = true});
    return sums;
  }

  std::span<double> part(std::span<double> values, int64_t index, int64_t count = 1) const {
    return values.subspan(index * size, count * size);
  }

  void activate(size_t activation, std::span<double> values) const {
    for (double& value : values) value = std::clamp(value, -clip, clip);
    activations[activation](values);
  }
};

void add_to(std::span<double> sums, std::span<const double> values) {
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += values[i];
}

// A cell takes one step. `gates` is [batch, gates * size] and holds what the input contributes.

void simple_cell(const Layer& layer, std::span<double> gates) {
  add_to(gates, layer.recur(layer.hidden, 0, 1));
  layer.activate(0, gates);
  std::copy(gates.begin(), gates.end(), layer.hidden.begin());
}

/// The gates are update, reset and candidate.
void gru_cell(const Layer& layer, std::span<double> gates) {
  const Buffer<double> recurred = layer.recur(layer.hidden, 0, 2);
  const Buffer<double> resets(layer.batch * layer.size);
  for (int64_t item = 0; item < layer.batch; ++item) {
    add_to(layer.part(gates, 3 * item, 2), layer.part(recurred, 2 * item, 2));
    layer.activate(0, layer.part(gates, 3 * item, 2));
    std::copy_n(layer.part(gates, 3 * item + 1).begin(), layer.size, &resets[item * layer.size]);
  }
  const Buffer<double> kept = layer.variant ? layer.recur(layer.hidden, 2, 1) : layer.hidden;
  for (size_t i = 0; i < resets.size(); ++i) resets[i] *= kept[i];
  const Buffer<double> remembered = layer.variant ? resets : layer.recur(resets, 2, 1);

  for (int64_t item = 0; item < layer.batch; ++item) {
    const auto update = layer.part(gates, 3 * item);
    const auto candidate = layer.part(gates, 3 * item + 2);
    const auto hidden = layer.part(layer.hidden, item);
    add_to(candidate, layer.part(remembered, item));
    layer.activate(1, candidate);
    for (int64_t i = 0; i < layer.size; ++i) {
      hidden[i] = (1 - update[i]) * candidate[i] + update[i] * hidden[i];
    }
  }
}

/// The gates are input, output, forget and candidate.
void lstm_cell(const Layer& layer, std::span<double> gates) {
  add_to(gates, layer.recur(layer.hidden, 0, 4));
  for (int64_t item = 0; item < layer.batch; ++item) {
    const auto cell = layer.part(layer.cell, item);
    const auto open_gate = [&](int64_t gate) {
      const auto values = layer.part(gates, 4 * item + gate);
      for (int64_t i = 0; i < layer.size && !layer.peepholes.empty(); ++i) {
        values[i] += layer.peepholes[gate * layer.size + i] * cell[i];
      }
      layer.activate(0, values);
      return values;
    };
    const auto input = open_gate(0);
    const auto forget = open_gate(2);
    const auto candidate = layer.part(gates, 4 * item + 3);
    layer.activate(1, candidate);
    for (int64_t i = 0; i < layer.size; ++i) {
      cell[i] = (layer.variant ? 1 - input[i] : forget[i]) * cell[i] + input[i] * candidate[i];
    }
    const auto output = open_gate(1);
    const auto hidden = layer.part(layer.hidden, item);
    std::copy(cell.begin(), cell.end(), hidden.begin());
    layer.activations[2](hidden);  // `clip` bounds the gates, not the cell
    for (int64_t i = 0; i < layer.size; ++i) hidden[i] *= output[i];
  }
}

struct Recurrence {
  void (*cell)(const Layer&, std::span<double>);
  int64_t gates;
  Direction direction;
  int64_t directions;
  std::vector<Activation> activations;
  double clip;
  bool variant;
  bool batch_first;
};

/// One call of a recurrent node, laid out with time first.
class Sequences {
 public:
  Sequences(const Recurrence& recurrence, const Inputs& in)
      : how_(recurrence),
        in_(in),
        x_(swap_layout(in[kX])),
        steps_(x_.dim(0)),
        batch_(x_.dim(1)),
        size_(in[kR].dim(-1)),
        width_(multiply_sizes(how_.gates, size_)),
        state_shape_{how_.directions, batch_, size_},
        outputs_(count_of(Shape{steps_, how_.directions, batch_, size_}), 0.0),
        hidden_(initial_state(kInitialHidden)),
        cell_(initial_state(kInitialCell)) {
    require_floating(x_, "X");
    require_rank(x_, 3, "X");
    require_shape(in[kW], {how_.directions, width_, x_.dim(2)}, "W");
    require_shape(in[kR], {how_.directions, width_, size_}, "R");
    require_shape(optional_input(in, kB), {how_.directions, 2 * width_}, "B");
    require_shape(optional_input(in, kLengths), {batch_}, "sequence_lens");
    require_shape(optional_input(in, kPeepholes), {how_.directions, 3 * size_}, "P");
    if (in.has(kLengths)) lengths_ = in[kLengths].integer_list();
    for (const int64_t length : lengths_) {
      if (length < 0 || length > steps_) fail("a length of {} is not in [0, {}]", length, steps_);
    }
  }

  Values run() const {
    if (!outputs_.empty()) {
      std::vector<Buffer<double>> projections;
      projections.reserve(how_.directions);
      for (int64_t d = 0; d < how_.directions; ++d) projections.push_back(project(d));
      parallel_for(how_.directions, std::ssize(outputs_) * width_, [&](int64_t begin, int64_t end) {
        for (int64_t d = begin; d < end; ++d) scan(d, projections[d]);
      });
    }
    const Tensor y(x_.type(), {steps_, how_.directions, batch_, size_}, outputs_);
    return {how_.batch_first ? transpose(y, {2, 0, 1, 3}) : y,
            swap_layout({x_.type(), state_shape_, hidden_}),
            swap_layout({x_.type(), state_shape_, cell_})};
  }

 private:
  Tensor swap_layout(const Tensor& x) const {
    return how_.batch_first ? transpose(x, {1, 0, 2}) : x;
  }

  Buffer<double> initial_state(size_t input) const {
    const Buffer<double> state(count_of(state_shape_), 0.0);
    if (in_.has(input)) {
      const Tensor given = swap_layout(in_[input]);
      require_shape(given, state_shape_, "an initial state");
      given.read_reals(0, state);
    }
    return state;
  }

  /// `count` values of an input from `begin` on, or zeros if it is omitted.
  Buffer<double> piece(size_t input, int64_t begin, int64_t count) const {
    const Buffer<double> values(count, 0.0);
    if (in_.has(input)) in_[input].read_reals(begin, values);
    return values;
  }

  /// What the input contributes to the gates, for all steps at once.
  Buffer<double> project(int64_t direction) const {
    const int64_t depth = x_.dim(2);
    const Buffer<double> sums(count_of(Shape{steps_, batch_, width_}));
    const Buffer<double> bias = piece(kB, 2 * direction * width_, width_);
    for (int64_t row = 0; row < steps_ * batch_; ++row) {
      std::copy(bias.begin(), bias.end(), &sums[row * width_]);
    }
    multiply_all(1, [&](int64_t) {
      return Product{.rows = steps_ * batch_,
                     .columns = width_,
                     .depth = depth,
                     .a = matrix_in(x_, 0, depth),
                     .b = matrix_in(in_[kW], direction * width_ * depth, depth, true),
                     .c = sums.data(),
                     .accumulate = true};
    });
    return sums;
  }

  void scan(int64_t direction, const Buffer<double>& projected) const {
    const int64_t states = batch_ * size_;
    const size_t activations = how_.activations.size() / how_.directions;
    const auto weights = piece(kR, direction * width_ * size_, width_ * size_);
    const auto bias = piece(kB, (2 * direction + 1) * width_, width_);
    const auto peepholes =
        piece(kPeepholes, direction * 3 * size_, in_.has(kPeepholes) ? 3 * size_ : 0);
    const Layer layer{batch_,
                      size_,
                      weights,
                      bias,
                      peepholes,
                      std::span(how_.activations).subspan(direction * activations, activations),
                      how_.clip,
                      how_.variant,
                      Buffer<double>(states),
                      Buffer<double>(states)};
    const auto hidden = hidden_.subspan(direction * states, states);
    const auto cell = cell_.subspan(direction * states, states);
    const bool backward = direction == 1 || how_.direction == Direction::reverse;

    for (int64_t turn = 0; turn < steps_; ++turn) {
      const int64_t step = backward ? steps_ - 1 - turn : turn;
      std::copy(hidden.begin(), hidden.end(), layer.hidden.begin());
      std::copy(cell.begin(), cell.end(), layer.cell.begin());
      how_.cell(layer, projected.subspan(step * batch_ * width_, batch_ * width_));
      // Beyond its length, an item keeps its state and its output stays zero.
      for (int64_t item = 0; item < batch_; ++item) {
        if (!lengths_.empty() && step >= lengths_[item]) continue;
        const int64_t at = item * size_;
        std::copy_n(&layer.hidden[at], size_, &hidden[at]);
        std::copy_n(&layer.cell[at], size_, &cell[at]);
        std::copy_n(&hidden[at], size_,
                    &outputs_[(step * how_.directions + direction) * states + at]);
      }
    }
    // The final state is the last output, and an empty sequence's outputs are zero.
    for (size_t item = 0; item < lengths_.size(); ++item) {
      if (lengths_[item] > 0) continue;
      std::fill_n(&hidden[item * size_], size_, 0.0);
      std::fill_n(&cell[item * size_], size_, 0.0);
    }
  }

  const Recurrence& how_;
  const Inputs& in_;
  Tensor x_;
  int64_t steps_;
  int64_t batch_;
  int64_t size_;
  int64_t width_;
  Shape state_shape_;
  Shape lengths_;
  Buffer<double> outputs_;
  Buffer<double> hidden_;
  Buffer<double> cell_;
};

Kernel recurrent(const Node& node, void (*cell)(const Layer&, std::span<double>), int64_t gates,
                 const std::vector<std::string>& activations, bool variant) {
  const auto direction =
      choice<Direction>(node, "direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions = direction == Direction::bidirectional ? 2 : 1;
  const double clip = node.real("clip", std::numeric_limits<float>::infinity());
  if (!(clip >= 0)) fail("clip must not be negative, but is {}", clip);
  const Recurrence recurrence{cell,
                              gates,
                              direction,
                              directions,
                              recurrent_activations(node, activations, directions),
                              clip,
                              variant,
                              node.flag("layout")};
  return [&node, recurrence](const Inputs& in) {
    if (node.integer("hidden_size", in[kR].dim(-1)) != in[kR].dim(-1)) {
      fail("hidden_size is {}, but R is {}", node.integer("hidden_size"), describe(in[kR]));
    }
    return Sequences(recurrence, in).run();
  };
}

Kernel rnn(const Node& node) { return recurrent(node, simple_cell, 1, {"Tanh"}, false); }

Kernel gru(const Node& node) {
  return recurrent(node, gru_cell, 3, {"Sigmoid", "Tanh"}, node.flag("linear_before_reset"));
}

Kernel lstm(const Node& node) {
  return recurrent(node, lstm_cell, 4, {"Sigmoid", "Tanh", "Tanh"}, node.flag("input_forget"));
}

/// Gates are computed to within a rounding of 1, however small their result.
Tensor gate_error(const Node& /*node*/, const Inputs& /*inputs*/, const Tensor& y) {
  return Tensor::of_reals(y.type(), {}, {2});
}

}  // namespace

std::vector<Operator> recurrent_operators() {
  return {
      {"RNN", rnn, Rounding::composite, "", gate_error},
      {"GRU", gru, Rounding::composite, "", gate_error},
      {"LSTM", lstm, Rounding::composite, "", gate_error},
  };
}

}  // namespace onnxwhy
