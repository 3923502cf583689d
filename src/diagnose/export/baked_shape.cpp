#include "diagnose/export/evidence.h"

namespace onnxwhy {
namespace {

bool reads_sizes(const Evidence& evidence) {
  if (!evidence.divergence.confirmed()) return false;
  const std::vector<size_t> nodes =
      evidence.suspects.nodes_before(evidence.divergence.tensor, true);
  return std::ranges::any_of(nodes, [&](size_t index) {
    const Node& node = evidence.inquiry.graph().nodes[index];
    return node.is("Shape") || node.is("Size");
  });
}

/// Both exporters follow `x.shape[0]`. They lose it where it is made a plain number.
const Site& where_it_left(const Evidence& evidence, int step) {
  const TraceIndex& index = evidence.index;
  const Site& user = index.site(evidence.step(step).site);
  const Site* found = &user;
  for (const LineEvent& event : index.trace().lines) {
    if (event.before_step > step) break;
    const Site& site = index.site(event.site);
    const auto converts = [&](std::string_view call) {
      return site.code.find(call) != std::string::npos;
    };
    if (site.module == user.module &&
        (converts("int(") || converts("float(") || converts("len(") || converts("math.")))
      found = &site;
  }
  return *found;
}

}  // namespace

std::optional<Finding> baked_shape(const Evidence& evidence) {
  const Divergence& divergence = evidence.divergence;
  const Contrast* contrast = evidence.contrasts.other_sizes();
  if (contrast == nullptr || divergence.value < 0) return std::nullopt;
  if (!divergence.confirmed() && !contrast->agrees) return std::nullopt;

  std::optional<Frozen> frozen = find_frozen(evidence, *contrast);
  const bool misshapen = evidence.misshapen();
  if (frozen && frozen->number && !misshapen) {
    // Sizes among a step's arguments differ between runs of a healthy model too.
    const TraceStep& step = evidence.step(frozen->step);
    const bool arithmetic =
        step.kind != TraceStep::Kind::view && step.arguments.find('[') == std::string::npos;
    const bool followed = reads_sizes(evidence);
    if (contrast->agrees ? followed && !arithmetic : followed || !arithmetic) return std::nullopt;
    if (step.op.find("upsample") != std::string::npos) return std::nullopt;
  }
  // An operator's own sizes, such as an adaptive pool's window, can be frozen with no argument
  // showing it.
  const bool fixed_window =
      contrast->agrees && misshapen && !reads_sizes(evidence) && !divergence.steps.empty();
  if (!frozen && !fixed_window) return std::nullopt;

  const int step = frozen ? frozen->step : divergence.steps.back();
  Finding finding = evidence.located(Cause::baked_shape, where_it_left(evidence, step));
  finding.summary =
      fmt::format("the file holds a size of the export example as a constant, and {} {}",
                  divergence.failure.empty() ? "is wrong" : "fails", evidence.occasion());
  finding.label = "what this makes of a size was fixed at export";
  if (contrast->agrees)
    finding.confirmed = fmt::format("the file is right for {}", contrast->label);
  if (frozen && frozen->number) {
    finding.notes.push_back(fmt::format("{} gets {} {}, and {} for {}", evidence.step(step).call,
                                        frozen->here, evidence.occasion(), frozen->there,
                                        contrast->label));
  }
  finding.help =
      "pass sizes to torch operations as they come from x.shape, without int(), len(), math or "
      "NumPy, and "
      "export again; or declare the axis fixed";
  return finding;
}

}  // namespace onnxwhy
