#include <nlohmann/json.hpp>

#include "fuzzing.h"

namespace onnxwhy {
namespace {

using Document = nlohmann::json;

/// Beyond any reader's limit, and well within what the stack takes.
constexpr size_t kMostBrackets = 2000;

void collect(Document& value, std::vector<Document*>& all) {
  all.push_back(&value);
  if (!value.is_structured()) return;
  for (Document& inner : value) collect(inner, all);
}

void change(Document& value, const Document& other, Dice& dice) {
  if (dice.one_in(4)) {
    value = other;
  } else if (dice.one_in(10)) {
    value = dice.one_in(2) ? Document() : Document(dice.real());
  } else if (value.is_string()) {
    const std::string type(
        name_of(static_cast<DType>(dice.below(static_cast<int>(DType::i2) + 1))));
    value = dice.one_in(2) ? type : mutate_bytes(value.get<std::string>());
  } else if (value.is_array() && dice.one_in(2)) {
    value.push_back(value.empty() || dice.one_in(2) ? Document(dice.integer_near(0)) : value[0]);
  } else if (value.is_structured() && !value.empty()) {
    value.erase(std::next(value.begin(), dice.below(value.size())));
  } else {
    value = dice.integer_near(value.is_number_integer() ? value.get<int64_t>() : 0);
  }
}

}  // namespace

std::string mutate_json(std::string_view text, Dice& dice) {
  const size_t brackets = std::ranges::count(text, '[') + std::ranges::count(text, '{');
  if (brackets > kMostBrackets || dice.one_in(8)) return mutate_bytes(text);
  Document document = Document::parse(text, nullptr, /*allow_exceptions=*/false);
  if (document.is_discarded()) return mutate_bytes(text);
  std::vector<Document*> all;
  collect(document, all);
  const Document other = *all[dice.below(all.size())];
  change(*all[dice.below(all.size())], other, dice);
  return document.dump(-1, ' ', false, Document::error_handler_t::replace);
}

}  // namespace onnxwhy
