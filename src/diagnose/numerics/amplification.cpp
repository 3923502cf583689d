// `ill-conditioned` and `low-precision`: where the rounding at an output arises, and what amplifies
// it.

#include <cmath>

#include "diagnose/jitter.h"
#include "diagnose/numerics/causes.h"
#include "diagnose/numerics/contributions.h"
#include "diagnose/numerics/noise_profile.h"
#include "diagnose/numerics/thresholds.h"
#include "diagnose/places.h"
#include "diagnose/thresholds.h"
#include "diagnose/tolerance.h"
#include "support/text.h"

namespace onnxwhy {
namespace {

constexpr size_t kMostOrigins = 4;
constexpr size_t kMostRows = 8;
/// The error of a few elements is a matter of chance in any one run.
constexpr int64_t kFewElements = 64;
constexpr int kRunsForFewElements = 4;

/// The floating output on which the user sees most.
std::optional<size_t> output_in_question(const Replay& replay) {
  const Trial& trial = replay.trial();
  std::optional<size_t> worst;
  std::pair<bool, double> worst_key;
  for (size_t i = 0; i < trial.runtime_answers.size(); ++i) {
    const Tensor& actual = trial.runtime_answers[i];
    if (!is_float(replay.exact()[i].type()) || !actual.defined()) continue;
    const std::pair key{noticeable(trial.baseline(i), actual) ||
                            exceeds_tolerance(replay.inquiry().options(), trial, i),
                        relative_gap(trial.baseline(i), actual)};
    if (worst && key <= worst_key) continue;
    worst = i;
    worst_key = key;
  }
  return worst;
}

bool subtracts(const Node& node) { return node.is("Sub") || node.is("Add") || node.is("Sum"); }

class Attribution {
 public:
  Attribution(Replay& replay, size_t output)
      : replay_(replay),
        inquiry_(replay.inquiry()),
        nodes_(inquiry_.graph().nodes),
        output_(output),
        profile_(profile_noise(inquiry_, replay.trial())) {
    const std::string& name = replay.trial().expected.outputs[output].name;
    const std::string whole =
        name.substr(0, inquiry_.topology().producer(name) ? name.size() : name.find('['));
    for (const size_t node : inquiry_.topology().ancestors({whole})) {
      const Rounding rounding = inquiry_.program().steps()[node].rounding;
      if (profile_[node].relative > 0 && rounding != Rounding::exact &&
          rounding != Rounding::discrete)
        rounding_.push_back(node);
    }
    for (const auto& [decided, tensor] : replay.trial().decisions) {
      const auto producer = inquiry_.topology().producer(decided);
      if (producer && (!nodes_[*producer].is("TopK") || !is_float(tensor.type())))
        decisions_[decided] = tensor;
    }
  }

  Finding run() {
    const int64_t repeats =
        replay_.exact()[output_].size() < kFewElements ? kRunsForFewElements : 1;
    repeats_ = replay_.affordable_runs() == kMostRuns ? repeats : 1;
    total_ = error_with(rounding_);
    const std::optional<size_t> amplifier = find_amplifier();
    origins_ = rank_contributions(
        rounding_.size(), likely_origins(amplifier), replay_.affordable_runs() - 2,
        [&](const Indices& some) { return error_with(picked(rounding_, some)); });
    for (Contribution& origin : origins_) origin.members = picked(rounding_, origin.members);
    Finding finding = amplifier ? blame_amplifier(*amplifier) : blame_origins();
    add_origins(finding);
    return finding;
  }

 private:
  /// A 16-bit constant is one rounding away from the source's, the same one for every element that
  /// it meets. Single numbers are mostly exact, as exponents are.
  Values with_rounded_constants(const Step& step, const Inputs& inputs, uint64_t seed) const {
    Values values(inputs.values().begin(), inputs.values().end());
    for (size_t i = 0; i < values.size() && replay_.trial().source; ++i) {
      if (!inquiry_.graph().initializers.contains(step.node->inputs[i])) continue;
      const Tensor constant = values[i].tensor();
      if (bits_of(constant.type()) == 16 && constant.size() > 1)
        values[i] = jittered(constant, unit_roundoff(constant.type()),
                             (replay_.outer_index(*step.node) * 64) + seed);
    }
    return values;
  }

  /// The output's relative error when only these nodes round.
  double error_with(const Indices& erring) {
    std::vector<bool> errs(nodes_.size());
    for (const size_t node : erring) errs[node] = true;
    double squares = 0;
    for (int64_t seed = 0; seed < repeats_; ++seed) {
      const Arithmetic noisy = jittered_arithmetic(seed);
      const Answers answers = replay_.run(
          [&](const Step& step, const Inputs& inputs) {
            if (!errs[replay_.outer_index(*step.node)]) return exact_arithmetic(step, inputs);
            return noisy(step, inputs.with(with_rounded_constants(step, inputs, seed)));
          },
          decisions_);
      const double error =
          answers.empty() ? 0 : relative_gap(replay_.exact()[output_], answers[output_]);
      squares += error * error;
    }
    return std::sqrt(squares / static_cast<double>(repeats_));
  }

  /// The node with the greatest gain that most of the output's error passes through.
  std::optional<size_t> find_amplifier() {
    Indices candidates = rounding_;
    std::erase_if(candidates, [&](size_t node) { return profile_[node].gain < kAmplifies; });
    std::ranges::stable_sort(candidates, std::greater<>(),
                             [&](size_t node) { return profile_[node].gain; });
    candidates.resize(std::min<size_t>(candidates.size(), replay_.affordable_runs() / 4));
    std::optional<size_t> best;
    double best_left = 0;
    for (const size_t node : candidates) {
      const std::vector<size_t> before = inquiry_.topology().ancestors(nodes_[node].outputs);
      Indices others = rounding_;
      std::erase_if(others,
                    [&](size_t other) { return std::ranges::binary_search(before, other); });
      const double left = error_with(others);
      // Several may share the error, as the normalizations of a deep network do.
      if (left * left > (1 - (4 * kMinorShare)) * total_ * total_ || (best && left >= best_left))
        continue;
      best = node;
      left_ = best_left = left;
      if (2 * left <= total_) break;
    }
    return best;
  }

  /// Positions in `rounding_`: what lies just before the amplifier, then what adds the most noise.
  Indices likely_origins(std::optional<size_t> amplifier) const {
    Indices order;
    for (size_t i = rounding_.size(); i-- > 0;) order.push_back(i);
    if (amplifier) {
      const std::vector<size_t> before = inquiry_.topology().ancestors(nodes_[*amplifier].outputs);
      std::erase_if(order,
                    [&](size_t i) { return !std::ranges::binary_search(before, rounding_[i]); });
    } else {
      std::ranges::stable_sort(order, std::greater<>(),
                               [&](size_t i) { return profile_[rounding_[i]].added; });
    }
    return order;
  }

  /// The type in which most of the error arises.
  DType origin_type() const {
    std::map<DType, double> shares;
    for (const Contribution& origin : origins_) {
      for (const size_t node : origin.members)
        shares[profile_[node].type] += origin.share / static_cast<double>(origin.members.size());
    }
    const auto most =
        std::ranges::max_element(shares, {}, [](const auto& entry) { return entry.second; });
    return most == shares.end() ? replay_.exact()[output_].type() : most->first;
  }

  /// A logarithm or a quotient only shows the digits that a subtraction before it has lost.
  std::optional<size_t> subtraction_before(size_t index) const {
    constexpr int kFurthest = 3;
    std::vector<size_t> level{index};
    for (int depth = 0; depth < kFurthest; ++depth) {
      std::vector<size_t> next;
      for (const size_t node : level) {
        for (const std::string& name : nodes_[node].inputs) {
          const auto producer = inquiry_.topology().producer(name);
          if (!producer || profile_[*producer].relative == 0) continue;
          if (subtracts(nodes_[*producer])) return producer;
          next.push_back(*producer);
        }
      }
      level = std::move(next);
    }
    return std::nullopt;
  }

  Finding blame_amplifier(size_t index) const {
    const Node& node = nodes_[index];
    const NodeNoise& noise = profile_[index];
    const DType type = origin_type();
    const bool loops = inquiry_.program().steps()[index].rounding == Rounding::control;
    const bool cancels =
        subtracts(node) || inquiry_.program().steps()[index].rounding == Rounding::sum;
    Finding finding{.cause = Cause::ill_conditioned};
    if (loops && noise.gain < kLoopDiverges) finding.cause = Cause::accumulation;
    if (bits_of(type) < 32 && !cancels) finding.cause = Cause::low_precision;

    finding.summary = fmt::format("{} amplifies {} rounding {} times: {}", describe(node),
                                  name_of(type), brief(noise.gain), how_it_amplifies(node, noise));
    const double digits = std::max(0.0, -std::log10(unit_roundoff(type)));
    finding.label = fmt::format("about {:.0f} of {:.0f} digits are lost here",
                                std::min(digits, std::log10(noise.gain)), digits);
    finding.confirmed = fmt::format(
        "simulated rounding moves the output by {} of its size, and by {} once this node and what "
        "it "
        "reads are exact",
        brief(total_), brief(left_));
    finding.help = stable_form_of(node, type);
    std::vector<size_t> blamed{index};
    if (const auto earlier = cancels ? std::nullopt : subtraction_before(index))
      blamed.push_back(*earlier);
    finding.place = place_of_nodes(inquiry_.graph(), blamed);
    finding.details = {{"amplifier", {node.label()}},
                       {"gain", {fmt::format("{:.3g}", noise.gain)}}};
    return finding;
  }

  Finding blame_origins() const {
    const DType type = origin_type();
    const double roundings = total_ / unit_roundoff(type);
    const bool narrow = bits_of(type) < 32;
    Finding finding{
        .cause = Cause::low_precision,
        .summary = fmt::format(
            "{} keeps about {:.0f} digits, and nothing in the model amplifies its rounding much",
            name_of(type), -std::log10(unit_roundoff(type))),
        .confirmed = fmt::format(
            "simulated {} rounding alone moves the output by {} of its size, which is {} roundings",
            name_of(type), brief(total_), brief(roundings)),
        .help =
            narrow ? "accept the tolerance above, or keep the nodes that contribute most in float32"
                   : "accept the tolerance above: only a wider type gives more digits"};
    if (origins_.empty()) return finding;
    const Contribution& first = origins_.front();
    const Node& node = nodes_[first.members.front()];
    const int64_t terms = profile_[first.members.front()].terms;
    if (first.members.size() == 1 && 2 * first.share > 1 && terms > kLongestPlainSum && !narrow) {
      finding.cause = Cause::accumulation;
      finding.summary = fmt::format("{} adds up {} {} terms, and their roundings pile up",
                                    describe(node), terms, name_of(type));
      finding.help = "sum in stages, or cast to float64 for this sum";
    } else if (roundings > kAmplifies * kAmplifies) {
      if (!narrow) finding.cause = Cause::ill_conditioned;
      finding.summary =
          fmt::format("{} rounding grows {} times over many steps, most of it from {}",
                      name_of(type), brief(roundings), names_of(first));
      finding.help = "compare the steps one by one, or compute the early ones in a wider type";
    }
    return finding;
  }

  std::string names_of(const Contribution& origin) const {
    const Indices& members = origin.members;
    if (members.size() == 1) return describe(nodes_[members.front()]);
    return fmt::format("{} nodes from `{}` to `{}`", members.size(),
                       nodes_[members.front()].label(), nodes_[members.back()].label());
  }

  void add_origins(Finding& finding) const {
    finding.details["type"] = {std::string(name_of(origin_type()))};
    Table table{.key = "rounding_origins",
                .title = "where the output's rounding arises",
                .columns = {"nodes", "error alone", "share"}};
    std::vector<std::string>& blamed = finding.place.nodes;
    const auto blame = [&](const std::string& name) {
      if (std::ranges::find(blamed, name) == blamed.end()) blamed.push_back(name);
    };
    std::vector<std::string>& origins = finding.details["origins"];
    for (const Contribution& origin : origins_) {
      if (origin.share < kMinorShare && !table.rows.empty()) break;
      if (table.rows.size() < kMostRows)
        table.rows.push_back({names_of(origin), brief(origin.error), percent(origin.share)});
      if (origin.members.size() > 1 || origins.size() == kMostOrigins) continue;
      const Node& node = nodes_[origin.members.front()];
      blame(origins.emplace_back(node.label()));
      // A narrow constant is rounded as much as the result that it goes into.
      for (const std::string& name : node.inputs) {
        const auto weight = inquiry_.graph().initializers.find(name);
        if (origins.size() > 1 || weight == inquiry_.graph().initializers.end()) continue;
        if (is_float(weight->second.type()) && bits_of(weight->second.type()) < 32)
          blame(finding.details["constants"].emplace_back(name));
      }
    }
    finding.details["keep_wide"] = origins;
    if (finding.details.contains("amplifier"))
      finding.details["keep_wide"].push_back(finding.details["amplifier"].front());
    if (finding.place.nodes.empty() && !origins_.empty())
      blame(nodes_[origins_.front().members.front()].label());
    if (table.rows.size() > 1 && !replay_.trial().example.probe)
      inquiry_.report().tables.push_back(std::move(table));
  }

  Replay& replay_;
  Investigation& inquiry_;
  const std::vector<Node>& nodes_;
  size_t output_;
  std::vector<NodeNoise> profile_;
  Indices rounding_;  ///< the nodes that round on the way to the output
  Feeds decisions_;
  int64_t repeats_ = 1;
  double total_ = 0;
  double left_ = 0;  ///< of `total_`, once the amplifier is exact
  std::vector<Contribution> origins_;
};

}  // namespace

Finding amplified_rounding(Replay& replay) {
  if (const std::optional<size_t> output = output_in_question(replay))
    return Attribution(replay, *output).run();
  return {.cause = Cause::tie_flip,
          .summary = "an integer output follows from a decision that lies within rounding",
          .confirmed = "every node is right on its own inputs",
          .help = "compare the values that the decision is taken on"};
}

}  // namespace onnxwhy
