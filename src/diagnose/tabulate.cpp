#include "diagnose/tabulate.h"

#include "diagnose/places.h"
#include "diagnose/tolerance.h"

namespace onnxwhy {

std::vector<OutputRow> output_rows(const Investigation& inquiry, const Trial& trial,
                                   Verdict verdict) {
  std::vector<OutputRow> rows;
  for (size_t i = 0; i < trial.expected.outputs.size(); ++i) {
    const auto& [name, estimate] = trial.expected.outputs[i];
    if (!inquiry.judges(name)) continue;
    const Tensor& runtime = trial.runtime_answers[i];
    const Tensor source = i < trial.source_answers.size() ? trial.source_answers[i] : Tensor();
    const Tensor& shown = estimate.exact.defined() ? estimate.exact : source;
    OutputRow row{.name = name,
                  .input = trial.example.label,
                  .probe = trial.example.probe,
                  .type = shown.type(),
                  .shape = shown.shape(),
                  .magnitude = sketch_of(shown).summary.largest()};
    Fit worst;
    for (const auto& [answer, distance] :
         {std::pair{&source, &row.source_to_file}, std::pair{&runtime, &row.file_to_runtime}}) {
      if (!answer->defined()) continue;
      const Fit result = fit(estimate, *answer);
      *distance = result.largest;
      worst = Fit::worse(result, worst);
    }
    row.rounding_explains = worst.explained;
    if (source.defined() && runtime.defined())
      row.source_to_runtime = difference(source, runtime).largest();
    if (runtime.defined() && trial.baseline(i).defined()) {
      // The last axis of an image or a waveform is no list of classes.
      if (runtime.rank() <= 2 || (runtime.rank() == 3 && runtime.dim(1) > 1))
        row.decisions = decision_agreement(trial.baseline(i), runtime);
      if (noticeable(trial.baseline(i), runtime) || exceeds_tolerance(inquiry.options(), trial, i))
        row.verdict = Verdict::rounding;
    }
    if (!worst.ok() && verdict == Verdict::mismatch) row.verdict = verdict;
    if (!runtime.defined())
      row.verdict = verdict == Verdict::mismatch ? verdict : Verdict::inconclusive;
    rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<TensorPair> output_pairs(const Investigation& inquiry, const Trial& trial) {
  std::vector<TensorPair> pairs;
  for (size_t i = 0; i < trial.runtime_answers.size(); ++i) {
    if (!trial.runtime_answers[i].defined() || !trial.baseline(i).defined()) continue;
    const bool from_source = i < trial.source_answers.size() && trial.source_answers[i].defined();
    pairs.push_back({.name = trial.expected.outputs[i].name,
                     .expected_from = from_source ? inquiry.source()->info().name : "file",
                     .actual_from = inquiry.runtime().name(),
                     .expected = trial.baseline(i),
                     .actual = trial.runtime_answers[i]});
  }
  return pairs;
}

std::vector<LayerRow> layer_rows(const Investigation& inquiry, const Trial& trial,
                                 const NodeCheck& nodes, Aligned& aligned) {
  std::vector<LayerRow> rows;
  for (size_t i = 0; i < inquiry.graph().nodes.size(); ++i) {
    const Node& node = inquiry.graph().nodes[i];
    if (node.is("Constant") || node.outputs.empty()) continue;
    LayerRow& row = rows.emplace_back(LayerRow{.node = node.label(),
                                               .op_type = node.op_type,
                                               .inputs = node.reads(),
                                               .outputs = node.outputs});
    if (const auto info = trial.results.find(node.outputs.front()); info != trial.results.end()) {
      row.type = info->second.type;
      for (const Dimension& axis : info->second.shape.value_or(std::vector<Dimension>{}))
        row.shape.push_back(axis.size);
    }
    if (const std::optional<Fit> own = i < nodes.fits.size() ? nodes.fits[i] : std::nullopt) {
      row.runtime_error = own->excess;
      row.runtime_max_abs = own->largest;
    }
    if (!aligned.computed()) continue;
    const Alignment& alignment = aligned.alignment();
    const auto match = alignment.matches.find(node.outputs.front());
    const auto miss = aligned.misses.find(node.outputs.front());
    const Fit* known =
        miss != aligned.misses.end()
            ? &miss->second
            : (match != alignment.matches.end() && match->second.telling ? &match->second.fit
                                                                         : nullptr);
    if (known == nullptr) continue;
    row.source_error = known->excess;
    row.source_max_abs = known->largest;
    if (const std::optional<Site> site = aligned.site_of(i); site && miss == aligned.misses.end())
      row.place = at_site({}, *site);
  }
  return rows;
}

}  // namespace onnxwhy
