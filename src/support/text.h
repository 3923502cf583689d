#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace onnxwhy {

/// "`a`, `b` and `c`"; past `most` names, "`a`, `b` and 7 more". An empty list gives "none".
std::string quoted_list(const std::vector<std::string>& names, size_t most = 6);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// "1 node", "3 nodes".
std::string counted(int64_t count, std::string_view noun);

/// Two significant digits: "0.99", "8e-07", "2.4e-03", "nan".
std::string brief(double value);

/// `text` with control characters and invalid UTF-8 written as escapes, safe for a terminal.
std::string printable(std::string_view text);

}  // namespace onnxwhy
