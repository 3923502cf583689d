#include "report/explain.h"

#include <fmt/format.h>

#include <stdexcept>

#include "report/causes_text.h"

namespace onnxwhy {
namespace {

/// From below the cause's heading up to the next heading.
std::string_view section_of(Cause cause) {
  const std::string heading = fmt::format("\n### {}\n\n", name_of(cause));
  const size_t start = kCausesText.find(heading);
  if (start == std::string_view::npos) {
    throw std::logic_error(fmt::format("docs/causes.md has no section for {}", name_of(cause)));
  }
  const std::string_view rest = kCausesText.substr(start + heading.size());
  return rest.substr(0, rest.find("\n#"));
}

std::string_view stage_name(Cause cause) {
  const auto stage = stage_of(cause);
  return stage ? name_of(*stage) : "any";
}

}  // namespace

std::string explanation_of(Cause cause) {
  return fmt::format("{} (stage: {}, verdict: {})\n\n{}", name_of(cause), stage_name(cause),
                     name_of(verdict_of(cause)), section_of(cause));
}

std::string cause_list() {
  std::string text;
  std::string_view stage;
  for (const Cause cause : all_causes()) {
    if (stage_name(cause) != stage) {
      stage = stage_name(cause);
      text += fmt::format("{}\n", stage);
    }
    const std::string_view section = section_of(cause);
    text += fmt::format("  {:<17}{}\n", name_of(cause), section.substr(0, section.find('\n')));
  }
  return text;
}

}  // namespace onnxwhy
