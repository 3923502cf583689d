#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace onnxwhy {
namespace {

struct CodePoint {
  char32_t value = 0;
  size_t length = 0;  ///< 0 for invalid UTF-8
};

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {.value = lead, .length = 1};
  const size_t length = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return {};
  char32_t value = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0U) != 0x80) return {};
    value = (value << 6U) | (next & 0x3FU);
  }
  const bool overlong = (length == 3 && value < 0x800) || (length == 4 && value < 0x10000);
  if (overlong || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) return {};
  return {.value = value, .length = length};
}

/// Controls, and the marks that reorder text on screen.
bool is_control(char32_t value) {
  return value < 0x20 || (value >= 0x7F && value <= 0x9F) || (value >= 0x2028 && value <= 0x202E) ||
         (value >= 0x2066 && value <= 0x2069);
}

}  // namespace

std::string quoted_list(const std::vector<std::string>& names, size_t most) {
  if (names.empty()) return "none";
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(most, names.size()); ++i) parts.push_back("`" + names[i] + "`");
  if (names.size() > most) parts.push_back(fmt::format("{} more", names.size() - most));
  std::string last = parts.back();
  parts.pop_back();
  return parts.empty() ? last : join(parts, ", ") + " and " + last;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i];
  }
  return text;
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string brief(double value) {
  if (std::isnan(value)) return "nan";
  const double size = std::abs(value);
  if (size == 0 || std::isinf(size) || (size >= 0.01 && size < 99.5)) {
    return fmt::format("{:.2g}", value);
  }
  if (size >= 99.5 && size < 1e5) return fmt::format("{:.0f}", value);
  std::string text = fmt::format("{:.1e}", value);
  if (const size_t zero = text.find(".0e"); zero != std::string::npos) text.erase(zero, 2);
  return text;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const CodePoint point = first_code_point(text);
    if (point.length == 0 || (point.length == 1 && is_control(point.value))) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else if (is_control(point.value)) {
      safe += fmt::format("\\u{:04x}", static_cast<uint32_t>(point.value));
    } else {
      safe += text.substr(0, point.length);
    }
    text.remove_prefix(std::max<size_t>(1, point.length));
  }
  return safe;
}

}  // namespace onnxwhy
