#include "report/markup.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.h"

namespace onnxwhy {
namespace {

using Replacement = std::pair<std::string_view, std::string_view>;

constexpr auto kReplacements = std::to_array<Replacement>({
    {"&", "&amp;"},
    {"<", "&lt;"},
    {">", "&gt;"},
    {"\"", "&quot;"},
    {"'", "&#39;"},
    // Valid UTF-8, but no characters to XML.
    {"\xEF\xBF\xBE", "\\ufffe"},
    {"\xEF\xBF\xBF", "\\uffff"},
});

std::string escape_line(std::string_view line) {
  const std::string shown = printable(line);
  std::string result;
  for (std::string_view rest = shown; !rest.empty();) {
    const auto* found =
        std::find_if(kReplacements.begin(), kReplacements.end(),
                     [&](const auto& pair) { return rest.starts_with(pair.first); });
    const bool special = found != kReplacements.end();
    result += special ? found->second : rest.substr(0, 1);
    rest.remove_prefix(special ? found->first.size() : 1);
  }
  return result;
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string result;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    result += escape_line(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return result + escape_line(text);
}

}  // namespace onnxwhy
