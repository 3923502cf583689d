#include <filesystem>

#include "cli/check_session.h"
#include "repair/fix.h"
#include "report/render.h"
#include "witness/protocol/json.h"

namespace onnxwhy {
namespace {

namespace fs = std::filesystem;

constexpr int kExitNotFixed = 1;

struct FixFlags {
  CheckFlags check;
  std::string output;
};

bool is_same_path(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return !b.empty() && fs::weakly_canonical(fs::absolute(a), ignored) ==
                           fs::weakly_canonical(fs::absolute(b), ignored);
}

/// Found out before the search, which may take minutes.
void require_usable_output(const FixFlags& flags) {
  const std::string& output = flags.output;
  const CheckFlags& check = flags.check;
  std::error_code ignored;
  if (output.empty() || fs::is_directory(output, ignored))
    fail("-o: expected the name of a file to write, found `{}`", output);
  for (const std::string& code : {check.witnesses.model, check.witnesses.runtime}) {
    if (fs::equivalent(output, code.substr(0, code.rfind(':')), ignored))
      fail("{}: this is one of the inputs, and is never overwritten", output);
  }
  // The model holds the relative path of each file with its weights.
  const fs::path relative = fs::relative(output, fs::absolute(check.onnx).parent_path(), ignored);
  if (fs::exists(output, ignored) && !relative.empty() &&
      map_file(check.onnx).text().find(relative.string()) != std::string_view::npos)
    fail("{}: this holds weights of {}, and is never overwritten", output, check.onnx);
  for (const std::string& report :
       {check.json, check.html, check.junit, check.node_data, check.save_input}) {
    if (is_same_path(output, report)) fail("{}: a report would overwrite the fixed file", output);
  }
  const AtomicFile trial(output);
}

Json json_of(const FixResult& result, const std::string& output) {
  const Repair repair = result.repair.value_or(Repair());
  std::vector<std::string> names;
  std::vector<std::string> changes;
  for (const AppliedRemedy& remedy : repair.remedies) {
    names.push_back(remedy.name);
    changes.push_back(remedy.change);
  }
  return Json::object({{"fixed", result.repair.has_value()},
                       {"path", result.repair ? Json(output) : Json()},
                       {"remedies", names},
                       {"changes", changes},
                       {"notes", repair.notes},
                       {"advice", result.advice},
                       {"rejected", result.rejected}});
}

/// The two reports apart, for `onnxwhy.fix`.
std::map<std::string, std::string> results_of(const FixResult& result) {
  std::map<std::string, std::string> results{
      {"before.text", render_terminal(result.report, false)},
      {"before.exit_code", std::to_string(exit_code(result.report))}};
  if (!result.repair) return results;
  results["after.text"] = render_terminal(result.repair->report, false);
  results["after.json"] = render_json(result.repair->report);
  results["after.html"] = render_html(result.repair->report);
  return results;
}

int run_fix(const FixFlags& flags) {
  if (flags.check.decoding.wanted())
    fail("`fix` takes one input; save the failing step's with check --steps and --save-input");
  CheckSession session(flags.check);
  session.protect_inputs_from(flags.output);
  require_usable_output(flags);
  const FixResult result = fix(session.inquiry(), session.inputs(), flags.output,
                               [&](Investigation& inquiry, const std::vector<UserInput>& inputs) {
                                 return session.check(inquiry, inputs);
                               });
  session.add_to_json("fix", json_of(result, flags.output).dump());
  session.publish(
      result.report, render_fix(result, flags.output),
      session.witnesses().has_caller() ? results_of(result) : std::map<std::string, std::string>{});
  if (result.repair || !result.needed) return 0;
  return result.report.verdict == Verdict::inconclusive ? exit_code(result.report) : kExitNotFixed;
}

Action declare(Arguments& arguments) {
  const auto flags = std::make_shared<FixFlags>();
  arguments.option("-o,--output", flags->output, "FIXED.onnx",
                   "Where to write the fixed file, if a remedy passes", true);
  declare_check_flags(arguments, flags->check);
  return [flags] { return run_fix(*flags); };
}

}  // namespace

Command fix_command() {
  return {.name = "fix",
          .summary = "Write a repaired file that passes a new check, or say what to change",
          .examples =
              "  onnxwhy fix model.onnx --inputs inputs.npz -o fixed.onnx\n"
              "  onnxwhy fix model.onnx --model net.py:build -o fixed.onnx",
          .declare = declare};
}

}  // namespace onnxwhy
