#include "tensor/files/unicode.h"

#include <array>
#include <bit>

#include "support/error.h"
#include "tensor/files/layout.h"

namespace onnxwhy {
namespace {

constexpr char32_t kLastCodePoint = 0x10FFFF;

int continuation_bytes(char32_t code) {
  if (code < 0x80) return 0;
  if (code < 0x800) return 1;
  return code < 0x10000 ? 2 : 3;
}

}  // namespace

void append_utf8(std::string& text, char32_t code) {
  static constexpr std::array<char32_t, 4> kLeads{0x00, 0xC0, 0xE0, 0xF0};
  if (code > kLastCodePoint) fail("{:#x} is not a Unicode character", static_cast<uint32_t>(code));
  const int more = continuation_bytes(code);
  text += static_cast<char>(kLeads[more] | code >> (6 * more));
  for (int i = more; i-- > 0;) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

std::optional<std::u32string> decode_utf8(std::string_view text) {
  std::u32string codes;
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<uint8_t>(text[at++]);
    const int ones = std::countl_one(lead);
    if (ones == 1 || ones > 4) return std::nullopt;
    const int more = ones == 0 ? 0 : ones - 1;
    char32_t code = lead & (0x7F >> ones);
    for (int i = 0; i < more; ++i) {
      if (at == text.size() || (text[at] & 0xC0) != 0x80) return std::nullopt;
      code = code << 6 | (text[at++] & 0x3F);
    }
    if (code > kLastCodePoint || continuation_bytes(code) != more) return std::nullopt;
    codes += code;
  }
  return codes;
}

Bytes as_utf8(const Bytes& text) {
  if (text.text().starts_with("\xEF\xBB\xBF")) return {text.owner, text.data.subspan(3)};
  const bool big_endian = text.text().starts_with("\xFE\xFF");
  if (!big_endian && !text.text().starts_with("\xFF\xFE")) return text;

  const Bytes units = big_endian ? swap_byte_order(text, 2) : text;
  const auto unit = [&](size_t at) {
    return static_cast<char32_t>(read_little_endian(units, at, 2, "UTF-16"));
  };
  std::string result;
  for (size_t at = 2; at + 2 <= units.data.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xFC00) == 0xD800 && at + 4 <= units.data.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_utf8(result, code);
  }
  return own_bytes(std::move(result));
}

}  // namespace onnxwhy
