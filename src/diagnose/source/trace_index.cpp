#include "diagnose/source/trace_index.h"

#include <cmath>

#include "support/parallel.h"

namespace onnxwhy {
namespace {

/// Masks and infinities would drown the other samples.
double tamed(double value) {
  constexpr double kCeiling = 1e4;
  return std::isnan(value) ? kCeiling : std::clamp(value, -kCeiling, kCeiling);
}

bool same_summary(const Summary& a, const Summary& b) {
  return a.finite == b.finite && a.min == b.min && a.max == b.max && a.mean == b.mean &&
         a.rms == b.rms;
}

}  // namespace

bool Sketch::telling() const {
  if (!defined() || summary.finite == 0) return false;
  // A single float is telling unless it is a round number, as sizes and flags are.
  if (size == 1) return is_float(type) && summary.max != std::round(summary.max);
  return summary.min != summary.max || summary.finite < size;
}

Sketch sketch_of(const Tensor& tensor) {
  if (!is_float(tensor.type()) && !is_integer(tensor.type()) && tensor.type() != DType::boolean)
    return {};
  Sketch sketch{.type = tensor.type(),
                .shape = tensor.shape(),
                .size = tensor.size(),
                .summary = summarize(tensor)};
  sketch.samples.resize(std::min(Sketch::kSamples, sketch.size));
  for (int64_t i = 0; i < std::ssize(sketch.samples); ++i) {
    // Steps of the golden ratio fall in with no row length.
    const double place = std::fmod(static_cast<double>(i) * 0.6180339887498949, 1.0);
    const int64_t index = sketch.size <= Sketch::kSamples
                              ? i
                              : static_cast<int64_t>(place * static_cast<double>(sketch.size));
    tensor.read_reals(index, {&sketch.samples[i], 1});
  }
  return sketch;
}

double distance(const Sketch& a, const Sketch& b) {
  double gaps = 0;
  double sizes = 0;
  for (size_t i = 0; i < a.samples.size() && i < b.samples.size(); ++i) {
    const bool wild = !std::isfinite(a.samples[i]) || !std::isfinite(b.samples[i]) ||
                      std::abs(a.samples[i]) > 1e30;
    const double x = wild ? tamed(a.samples[i]) : a.samples[i];
    const double y = wild ? tamed(b.samples[i]) : b.samples[i];
    gaps += (x - y) * (x - y);
    sizes += std::max(x * x, y * y);
  }
  return sizes > 0 ? std::sqrt(gaps / sizes) : 0;
}

TraceIndex::TraceIndex(Trace trace)
    : trace_(std::move(trace)),
      sketches_(trace_.values.size()),
      producers_(trace_.values.size(), -1),
      varying_(trace_.values.size()),
      live_(trace_.values.size()) {
  parallel_for(std::ssize(sketches_), 1 << 14, [&](int64_t begin, int64_t end) {
    for (int64_t id = begin; id < end; ++id) sketches_[id] = sketch_of(trace_.values[id].tensor);
  });
  for (int id = 0; id < std::ssize(sketches_); ++id) {
    varying_[id] = value(id).origin == TraceValue::Origin::argument;
    if (sketches_[id].defined()) by_size_[sketches_[id].size].push_back(id);
  }
  for (auto& [size, ids] : by_size_) {
    std::ranges::stable_sort(ids, {}, [&](int id) { return sketches_[id].summary.mean_abs; });
  }
  for (int index = 0; index < std::ssize(trace_.steps); ++index) {
    const TraceStep& step = trace_.steps[index];
    const bool varies = std::ranges::any_of(step.inputs, [&](int id) { return varying_[id]; });
    for (const int id : step.outputs) {
      producers_[id] = index;
      varying_[id] = varies;
    }
  }
  for (const int id : trace_.outputs) live_[id] = true;
  for (auto step = trace_.steps.rbegin(); step != trace_.steps.rend(); ++step) {
    if (std::ranges::none_of(step->outputs, [&](int id) { return live_[id]; })) continue;
    for (const int id : step->inputs) live_[id] = true;
  }
}

const Site& TraceIndex::site(int id) const {
  static const Site nowhere;
  return id < 0 ? nowhere : trace_.sites[id];
}

std::vector<int> TraceIndex::near(const Sketch& sketch, double reach) const {
  const auto found = by_size_.find(sketch.size);
  if (found == by_size_.end()) return {};
  const auto magnitude = [&](int id) { return sketches_[id].summary.mean_abs; };
  return {std::ranges::lower_bound(found->second, sketch.summary.mean_abs - reach, {}, magnitude),
          std::ranges::upper_bound(found->second, sketch.summary.mean_abs + reach, {}, magnitude)};
}

bool TraceIndex::holds(const Sketch& sketch) const {
  return std::ranges::any_of(near(sketch, 0), [&](int id) {
    return same_summary(sketches_[id].summary, sketch.summary) &&
           distance(sketches_[id], sketch) == 0;
  });
}

}  // namespace onnxwhy
