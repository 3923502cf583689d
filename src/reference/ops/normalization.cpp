#include <cmath>

#include "reference/machinery/axes.h"
#include "reference/machinery/strided.h"
#include "reference/nn/checks.h"
#include "reference/nn/normalize.h"
#include "reference/nn/vector_loops.h"
#include "support/parallel.h"

namespace onnxwhy {
namespace {

constexpr float kDefaultEpsilon = 1e-5F;
/// What the specification's body of MeanVarianceNormalization adds to the deviation.
constexpr double kDeviationEpsilon = 1e-9F;

/// A tensor as [batch, channels, size].
struct Channels {
  int64_t batch;
  int64_t count;
  int64_t size;
};

/// Without `spatial`, each element of a sample is a channel.
Channels channels_of(const Tensor& x, bool spatial) {
  require_floating(x, "X");
  const int64_t batch = x.dim(0);
  const int64_t split = spatial ? std::min<int64_t>(2, x.rank()) : x.rank();
  return {batch, count_between(x.shape(), 1, split), count_between(x.shape(), split, x.rank())};
}

struct Statistics {
  Tensor mean;
  Tensor variance;
};

Statistics batch_statistics(const Tensor& x, const Channels& channels, const Tensor& like) {
  const auto input = x.reals();
  const Buffer<double> means(channels.count);
  const Buffer<double> variances(channels.count);
  const Buffer<double> values(count_of(Shape{channels.batch, channels.size}));
  for (int64_t channel = 0; channel < channels.count; ++channel) {
    for (int64_t item = 0; item * channels.size < std::ssize(values); ++item) {
      std::copy_n(&input[(item * channels.count + channel) * channels.size], channels.size,
                  &values[item * channels.size]);
    }
    const Moments moments = moments_of(values);
    means[channel] = moments.mean;
    variances[channel] = moments.variance;
  }
  return {{like.type(), like.shape(), means}, {like.type(), like.shape(), variances}};
}

Tensor normalize_channels(const Inputs& in, const Channels& channels, const Statistics& statistics,
                          double epsilon) {
  const Tensor& x = in[0];
  if (x.size() == 0) return x;
  const auto input = x.reals();
  const auto scale = in[1].reals();
  const auto bias = in[2].reals();
  const auto mean = statistics.mean.reals();
  const auto variance = statistics.variance.reals();
  const int64_t size = channels.size;
  const Buffer<double> y(x.size());
  parallel_for(x.size() / size, 2 * size, [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      const int64_t c = plane % channels.count;
      shift_and_scale(input.subspan(plane * size, size), mean[c],
                      scale[c] / std::sqrt(variance[c] + epsilon), bias[c], &y[plane * size]);
    }
  });
  return {x.type(), x.shape(), y};
}

Tensor running_average(const Tensor& running, const Tensor& current, double momentum) {
  const auto before = running.reals();
  const auto now = current.reals();
  const Buffer<double> y(running.size());
  for (size_t i = 0; i < y.size(); ++i) y[i] = before[i] * momentum + now[i] * (1 - momentum);
  return {running.type(), running.shape(), y};
}

Kernel batch_normalization(const Node& node) {
  const double epsilon = node.real("epsilon", kDefaultEpsilon);
  const double momentum = node.real("momentum", 0.9F);
  const bool spatial = node.flag("spatial", true);
  // Before opset 14, asking for the statistics is what selects training.
  const bool training = node.opset >= 14 ? node.flag("training_mode")
                                         : wants_output(node, 1) && !node.flag("is_test");
  return [=](const Inputs& in) -> Values {
    const Channels channels = channels_of(in[0], spatial);
    for (size_t i = 1; i <= 4; ++i) {
      if (in[i].size() == channels.count) continue;
      fail("X {} has {} channels, but input {} is {}", describe(in[0]), channels.count, i,
           describe(in[i]));
    }
    if (!training) return {normalize_channels(in, channels, {in[3], in[4]}, epsilon)};

    require_floating(in[3], "the mean");
    require_floating(in[4], "the variance");
    const Statistics batch = batch_statistics(in[0], channels, in[3]);
    return {normalize_channels(in, channels, batch, epsilon),
            running_average(in[3], batch.mean, momentum),
            running_average(in[4], batch.variance, momentum), batch.mean, batch.variance};
  };
}

Kernel instance_normalization(const Node& node) {
  const double epsilon = node.real("epsilon", kDefaultEpsilon);
  return [=](const Inputs& in) -> Values {
    return {group_norm(in[0], in[1], in[2], in[0].dim(1), epsilon)};
  };
}

Kernel group_normalization(const Node& node) {
  const double epsilon = node.real("epsilon", kDefaultEpsilon);
  const int64_t groups = node.integer("num_groups");
  const bool by_group = node.opset < 21;
  return [=](const Inputs& in) -> Values {
    require_shape(in[1], {by_group ? groups : in[0].dim(1)}, "the scale");
    return {group_norm(in[0], in[1], in[2], groups, epsilon)};
  };
}

Kernel layer_normalization(const Node& node) {
  const double epsilon = node.real("epsilon", kDefaultEpsilon);
  const int64_t axis = node.integer("axis", -1);
  const DType stash = dtype_from_code(node.integer("stash_type", 1));
  if (!is_float(stash)) fail("stash_type must be floating, but is {}", name_of(stash));
  return [=](const Inputs& in) -> Values {
    const Normalized result = layer_norm(in[0], in[1], optional_input(in, 2), axis, epsilon);
    return {result.y, result.mean.retyped(stash), result.inverse_deviation.retyped(stash)};
  };
}

Kernel rms_normalization(const Node& node) {
  const double epsilon = node.real("epsilon", kDefaultEpsilon);
  const int64_t axis = node.integer("axis", -1);
  return [=](const Inputs& in) -> Values {
    require_floating(in[1], "the scale");
    return {rms_norm(in[0], in[1], {}, axis, epsilon).y.retyped(in[1].type())};
  };
}

void divide_unless_zero(std::span<double> line, double norm) {
  for (double& value : line) value = norm == 0 ? 0 : value / norm;
}

void unit_sum(std::span<double> line) {
  double norm = 0;
  for (const double value : line) norm += std::abs(value);
  divide_unless_zero(line, norm);
}

void unit_length(std::span<double> line) {
  divide_unless_zero(line, std::sqrt(sum_squares_about(line, 0)));
}

Kernel lp_normalization(const Node& node) {
  const int64_t axis = node.integer("axis", -1);
  const int64_t p = node.integer("p", 2);
  if (p != 1 && p != 2) fail("p must be 1 or 2, but is {}", p);
  return [=](const Inputs& in) -> Values {
    const int64_t first = normalize_axis(axis, in[0].rank());
    return {map_lines(in[0], first, first + 1, p == 1 ? unit_sum : unit_length)};
  };
}

void standardize(std::span<double> line) {
  const Moments moments = moments_of(line);
  shift_and_scale(line, moments.mean, 1 / (std::sqrt(moments.variance) + kDeviationEpsilon), 0,
                  line.data());
}

Kernel mean_variance_normalization(const Node& node) {
  const Shape axes = node.has("axes") ? node.integers("axes") : Shape{0, 2, 3};
  return [=](const Inputs& in) -> Values {
    const int64_t rank = in[0].rank();
    std::vector<bool> reduced(rank, axes.empty());
    for (const int64_t axis : axes) reduced[normalize_axis(axis, rank)] = true;
    Shape order;
    for (const bool last : {false, true}) {
      for (int64_t axis = 0; axis < rank; ++axis) {
        if (reduced[axis] == last) order.push_back(axis);
      }
    }
    Shape back(rank);
    for (int64_t axis = 0; axis < rank; ++axis) back[order[axis]] = axis;
    const int64_t kept = std::count(reduced.begin(), reduced.end(), false);
    return {transpose(map_lines(transpose(in[0], order), kept, rank, standardize), back)};
  };
}

Kernel local_response_normalization(const Node& node) {
  const int64_t span = node.integer("size");
  if (span < 1) fail("size must be positive, but is {}", span);
  const double alpha = node.real("alpha", 1e-4F) / static_cast<double>(span);
  const double beta = node.real("beta", 0.75F);
  const double bias = node.real("bias", 1.0F);
  return [=](const Inputs& in) -> Values {
    const Channels channels = channels_of(in[0], true);
    if (in[0].size() == 0) return {in[0]};
    const int64_t size = channels.size;
    const auto x = in[0].reals();
    const Buffer<double> y(in[0].size(), 0.0);
    parallel_for(in[0].size() / size, 32 * size, [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        const int64_t channel = plane % channels.count;
        const int64_t first = plane - std::min(channel, (span - 1) / 2);
        const int64_t last = plane + std::min(channels.count - 1 - channel, span / 2);
        double* out = &y[plane * size];
        for (int64_t near = first; near <= last; ++near) {
          for (int64_t i = 0; i < size; ++i) out[i] += x[near * size + i] * x[near * size + i];
        }
        for (int64_t i = 0; i < size; ++i) {
          out[i] = x[plane * size + i] / std::pow(bias + alpha * out[i], beta);
        }
      }
    });
    return {Tensor(in[0].type(), in[0].shape(), y)};
  };
}

}  // namespace

std::vector<Operator> normalization_operators() {
  return {
      {"BatchNormalization", batch_normalization, Rounding::composite},
      {"InstanceNormalization", instance_normalization, Rounding::composite},
      {"GroupNormalization", group_normalization, Rounding::composite},
      {"LayerNormalization", layer_normalization, Rounding::composite},
      {"RMSNormalization", rms_normalization, Rounding::composite},
      {"LpNormalization", lp_normalization, Rounding::composite},
      {"MeanVarianceNormalization", mean_variance_normalization, Rounding::composite},
      {"LRN", local_response_normalization, Rounding::composite},
  };
}

}  // namespace onnxwhy
