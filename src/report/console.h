#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace onnxwhy {

enum class Style : uint8_t { plain, bold, faint, red, yellow, green, blue, cyan, magenta };

struct Styled {
  std::string text;
  Style style = Style::plain;
};

/// Lays out text for a terminal. All of it passes through `printable`, so the only escapes in the
/// result are its own colours.
class Console {
 public:
  explicit Console(bool color) : color_(color) {}

  void line(const std::vector<Styled>& parts);
  /// A blank line, if anything follows.
  void gap() { gap_ = !text_.empty(); }
  /// `text` wrapped after `lead`, and after `margin` on later lines.
  void wrapped(const std::vector<Styled>& lead, const std::vector<Styled>& margin,
               const Styled& text);
  /// "  label: text". The first line is wrapped; later ones, which may be code, stay as they are.
  /// Empty text gives nothing.
  void remark(const Styled& label, std::string_view text);
  void table(const std::vector<std::string>& columns, const std::vector<std::vector<Styled>>& rows);

  const std::string& text() const { return text_; }

 private:
  bool color_;
  bool gap_ = false;
  std::string text_;
};

/// Whether stdout is a terminal, and the user has not switched colours off.
bool wants_color();

/// `line` with spaces for its tabs and without trailing white space.
std::string code_line(std::string_view line);

}  // namespace onnxwhy
