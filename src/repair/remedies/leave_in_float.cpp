// An activation that its scale destroys goes round its QuantizeLinear and DequantizeLinear. A
// weight's lost digits are not in the file, so for that there are only the quantizer's arguments.

#include "reference/quant/static_values.h"
#include "repair/remedies/remedies.h"
#include "support/text.h"
#include "tensor/statistics.h"

namespace onnxwhy {
namespace {

using Names = std::vector<std::string>;

class Bypass {
 public:
  explicit Bypass(const Bench& bench)
      : bench_(bench), nodes_(bench.graph().nodes), editor_(bench.inquiry().model()) {}

  /// `scale` is that of the pair before, which a quantizer repeats after nodes that only move
  /// values.
  void skip_pairs_of(const std::string& value, const Tensor& scale = {}) {
    for (const size_t quantizer : readers(value)) {
      if (!is_quantize(&nodes_[quantizer]) || !seen_.insert(quantizer).second) continue;
      const Tensor own = bench_.constant(input_name(nodes_[quantizer], 1)).value_or(Tensor());
      if (scale.defined() && !(own.defined() && difference(own, scale).identical())) continue;
      for (const size_t reader : readers(nodes_[quantizer].outputs.at(0))) {
        if (is_dequantize(&nodes_[reader])) skip(reader, value, own);
      }
    }
  }

  const Names& skipped() const { return skipped_; }
  /// The nodes on both sides, which a quantizer must leave out for these tensors to stay in float.
  Names neighbours() const { return labels_at(bench_.graph(), {around_.begin(), around_.end()}); }
  Model finish() { return std::move(editor_).finish(); }

 private:
  const Indices& readers(const std::string& value) const {
    return bench_.inquiry().topology().consumers(value);
  }

  void skip(size_t dequantizer, const std::string& value, const Tensor& scale) {
    editor_.work_at(dequantizer);
    editor_.replace(dequantizer, editor_.add("Identity", {value}));
    if (std::ranges::count(skipped_, value) == 0) skipped_.push_back(value);
    if (const auto maker = bench_.inquiry().topology().producer(value)) around_.insert(*maker);
    for (const size_t next : readers(nodes_[dequantizer].outputs.at(0))) {
      around_.insert(next);
      if (!scale.defined()) continue;
      for (const std::string& name : nodes_[next].outputs) skip_pairs_of(name, scale);
    }
  }

  const Bench& bench_;
  const std::vector<Node>& nodes_;
  Editor editor_;
  std::set<size_t> seen_;
  std::set<size_t> around_;
  Names skipped_;
};

}  // namespace

bool leave_in_float(Bench& bench) {
  Bypass bypass(bench);
  for (const std::string& tensor : bench.detail("tensors")) bypass.skip_pairs_of(tensor);
  Names excluded = bypass.neighbours();
  for (const std::string& label : bench.detail("keep_float")) {
    if (std::ranges::count(excluded, label) == 0) excluded.push_back(label);
  }
  const std::string arguments =
      fmt::format("for the next quantization:\nquantize_static(...{}{})",
                  bench.detail("per_channel").empty() ? "" : ", per_channel=True",
                  excluded.empty() ? "" : ", nodes_to_exclude=" + python_list(excluded));
  if (!bypass.skipped().empty() &&
      bench.offer(
          {.model = bypass.finish(),
           .wording = {.change = fmt::format("left {} in float", quoted_list(bypass.skipped())),
                       .notes = {arguments}},
           .kind = Candidate::Kind::corrected}))
    return true;
  bench.advice.push_back(arguments);
  return false;
}

}  // namespace onnxwhy
