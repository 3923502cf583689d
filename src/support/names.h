#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

// Reading the names of files, operators and tensors.
namespace onnxwhy {

/// With its ASCII letters in lower case.
inline std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

/// Whether one of `parts` occurs in `text`.
inline bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

/// What follows the last slash.
inline std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace onnxwhy
