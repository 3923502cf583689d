#include "reference/quant/saturation.h"

#include <numeric>

#include "reference/machinery/broadcast.h"
#include "reference/machinery/strided.h"
#include "reference/nn/window.h"

namespace onnxwhy {
namespace {

/// The memory of a tensor that is stored as 8-bit codes.
template <class T>
const T* codes_in(const Tensor& tensor) {
  return reinterpret_cast<const T*>(tensor.bytes().data.data());
}

Tensor swap_last_axes(const Tensor& x) {
  std::vector<int64_t> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.rank() - 2], order[x.rank() - 1]);
  return transpose(x, order);
}

Shape batch_of(const Tensor& matrices) {
  return {matrices.shape().begin(), matrices.shape().end() - 2};
}

Tensor with_batch(const Tensor& matrices, Shape batch) {
  batch.insert(batch.end(), {matrices.dim(-2), matrices.dim(-1)});
  return broadcast_to(matrices, batch);
}

SaturationCounts saturate_matmul(const IntegerProduct& product, Tensor weights, double* sums) {
  const int64_t depth = weights.dim(-1);
  Tensor codes = product.a.codes.narrowed();
  if (!product.options.transpose_a || codes.rank() == 1) {
    if (weights.rank() == 2 || codes.rank() == 1)
      codes = codes.reshaped({codes.size() / depth, depth});
    codes = swap_last_axes(codes);
  }
  const Shape batch = broadcast_shape(batch_of(codes), batch_of(weights));
  codes = with_batch(codes, batch).narrowed();
  weights = with_batch(weights, batch).narrowed();

  const int64_t height = weights.dim(-2);
  const int64_t width = codes.dim(-1);
  SaturationCounts counts;
  for (int64_t item = 0; item < count_of(batch); ++item) {
    counts += saturate_pair_sums(
        {codes_in<uint8_t>(codes) + item * depth * width,
         codes_in<int8_t>(weights) + item * height * depth, height, depth, width},
        {sums + item * height * width, 1, height});
  }
  return counts;
}

/// A convolution as one product for each image and group.
class Unfolding {
 public:
  Unfolding(const Node& node, const IntegerProduct& product)
      : image_(product.a.codes.narrowed()),
        runs_(WindowAttributes(node).over(spatial_shape(image_), spatial_shape(product.b.codes))),
        groups_(node.integer("group", 1)),
        channels_(product.b.codes.dim(1)),
        filters_(product.b.codes.dim(0) / groups_),
        padding_(product.a.zero.defined() ? static_cast<uint8_t>(product.a.zero.integer()) : 0) {}

  /// For QLinearConv, which works channels last: the channels of one tap are neighbours.
  SaturationCounts with_signed_weights(const Tensor& weights, double* sums) const {
    SaturationCounts counts;
    for (int64_t item = 0; item < image_.dim(0) * groups_; ++item) {
      const Tensor codes = unfold(item, 1, channels_);
      counts += saturate_pair_sums({codes_in<uint8_t>(codes),
                                    codes_in<int8_t>(weights) + item % groups_ * filters_ * depth(),
                                    filters_, depth(), runs_.outputs()},
                                   {sums + item * filters_ * runs_.outputs(), runs_.outputs(), 1});
    }
    return counts;
  }

  /// For ConvInteger, which works channels first: the taps of one channel are neighbours.
  SaturationCounts with_signed_image(const Tensor& weights, double* sums) const {
    const Tensor codes = swap_last_axes(weights.reshaped({groups_, filters_, depth()})).narrowed();
    SaturationCounts counts;
    for (int64_t item = 0; item < image_.dim(0) * groups_; ++item) {
      const Tensor patches = swap_last_axes(unfold(item, runs_.taps(), 1));
      counts += saturate_pair_sums({codes_in<uint8_t>(codes) + item % groups_ * filters_ * depth(),
                                    codes_in<int8_t>(patches), runs_.outputs(), depth(), filters_},
                                   {sums + item * filters_ * runs_.outputs(), 1, runs_.outputs()});
    }
    return counts;
  }

 private:
  int64_t depth() const { return channels_ * runs_.taps(); }

  /// [depth, outputs], with a channel's tap in row `channel * channel_step + tap * tap_step`.
  Tensor unfold(int64_t item, int64_t channel_step, int64_t tap_step) const {
    const Shape shape{depth(), runs_.outputs()};
    const Buffer<uint8_t> rows(count_of(shape), padding_);
    const int64_t step = runs_.step();
    for (int64_t channel = 0; channel < channels_; ++channel) {
      const uint8_t* from =
          codes_in<uint8_t>(image_) + (item * channels_ + channel) * runs_.inputs();
      for (int64_t tap = 0; tap < runs_.taps(); ++tap) {
        uint8_t* row = &rows[(channel * channel_step + tap * tap_step) * runs_.outputs()];
        runs_.for_each(tap, 0, runs_.outputs(), [&](int64_t output, int64_t input, int64_t length) {
          if (step == 1) {
            std::copy_n(from + input, length, row + output);
          } else {
            for (int64_t i = 0; i < length; ++i) row[output + i] = from[input + i * step];
          }
        });
      }
    }
    return Tensor::from_bytes(image_.type(), shape, {rows.owner(), std::as_bytes(std::span(rows))});
  }

  Tensor image_;
  WindowRuns runs_;
  int64_t groups_;
  int64_t channels_;
  int64_t filters_;
  uint8_t padding_;
};

}  // namespace

SignedOperand signed_operand_of(const IntegerLayer& layer) {
  // ConvInteger multiplies the weights by the image, and so has them the other way round.
  return layer.name == "ConvInteger" ? SignedOperand::a : SignedOperand::b;
}

Tensor paired_weights(const IntegerLayer& layer, const Node& node, const Tensor& weights) {
  if (weights.size() == 0 || weights.rank() == 0) return {};
  const Tensor codes = weights.narrowed();
  if (layer.form != IntegerLayer::Form::conv) {
    if (codes.rank() == 1) return codes.reshaped({1, codes.size()});
    return transpositions_of(node).transpose_b ? codes : swap_last_axes(codes).narrowed();
  }
  const int64_t filters = codes.dim(0);
  const int64_t channels = codes.dim(1);
  const bool depthwise = channels == 1 && filters == node.integer("group", 1);
  if (depthwise) return {};
  const int64_t depth = codes.size() / filters;
  return swap_last_axes(codes.reshaped({filters, channels, depth / channels}))
      .reshaped({filters, depth})
      .narrowed();
}

SaturatedSums saturate(const IntegerLayer& layer, const Node& node, const IntegerProduct& product,
                       const Tensor& exact) {
  const bool signed_image = signed_operand_of(layer) == SignedOperand::a;
  const Tensor& signed_codes = signed_image ? product.a.codes : product.b.codes;
  const Tensor& unsigned_codes = signed_image ? product.b.codes : product.a.codes;
  if (signed_codes.type() != DType::i8 || unsigned_codes.type() != DType::u8 || exact.size() == 0 ||
      product.b.codes.size() == 0) {
    return {exact};
  }
  const Tensor weights = signed_image ? unsigned_codes : paired_weights(layer, node, signed_codes);
  if (!weights.defined()) return {exact};

  const Buffer<double> sums(exact.size());
  exact.read_reals(0, sums);
  SaturationCounts counts;
  if (layer.form != IntegerLayer::Form::conv) {
    counts = saturate_matmul(product, weights, sums.data());
  } else if (signed_image) {
    counts = Unfolding(node, product).with_signed_image(weights, sums.data());
  } else {
    counts = Unfolding(node, product).with_signed_weights(weights, sums.data());
  }
  return {Tensor(DType::f64, exact.shape(), sums), counts};
}

}  // namespace onnxwhy
