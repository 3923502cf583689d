#pragma once

#include <string>
#include <string_view>

namespace onnxwhy {

/// `text` as the content of an XML or HTML element or attribute. What XML cannot hold at all, such
/// as a control character, is written as `printable` writes it. Line breaks stay.
std::string escape_markup(std::string_view text);

}  // namespace onnxwhy
