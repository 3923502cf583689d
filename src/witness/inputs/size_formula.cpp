#include "witness/inputs/size_formula.h"

#include <charconv>
#include <cmath>

namespace onnxwhy {
namespace {

/// Longer than any that an exporter writes, and it bounds the recursion.
constexpr size_t kLongestFormula = 200;
constexpr double kLargestSize = 0x1p53;

/// Recursive descent in doubles, so that whatever goes wrong ends as NaN.
class Formula {
 public:
  Formula(std::string_view text, const SizeLookup& lookup) : rest_(text), lookup_(lookup) {}

  double whole() {
    const double value = sum();
    return rest_.empty() ? value : NAN;
  }

 private:
  bool eat(std::string_view token) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  double sum() {
    double value = product();
    while (true) {
      if (eat("+")) {
        value += product();
      } else if (eat("-")) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    double value = factor();
    while (true) {
      if (eat("*")) {
        value *= factor();
      } else if (eat("//") || eat("/")) {
        const double divisor = factor();
        value = divisor == 0 ? NAN : std::floor(value / divisor);
      } else {
        return value;
      }
    }
  }

  double factor() {
    if (eat("(")) {
      const double value = sum();
      return eat(")") ? value : NAN;
    }
    const std::string word(rest_.substr(0, rest_.find_first_of(" +-*/()")));
    rest_.remove_prefix(word.size());
    int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error == std::errc() && *end == '\0') return static_cast<double>(number);
    const auto size = word.empty() ? std::nullopt : lookup_(word);
    return size ? static_cast<double>(*size) : NAN;
  }

  std::string_view rest_;
  const SizeLookup& lookup_;
};

}  // namespace

std::optional<int64_t> evaluate_size(std::string_view formula, const SizeLookup& size_of_axis) {
  if (formula.size() > kLongestFormula) return std::nullopt;
  const double value = Formula(formula, size_of_axis).whole();
  if (value >= 0 && value <= kLargestSize) return static_cast<int64_t>(value);
  return std::nullopt;
}

}  // namespace onnxwhy
