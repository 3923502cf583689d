#include "witness/protocol/json.h"

#include <nlohmann/json.hpp>

#include "witness/protocol/frame.h"

namespace onnxwhy {
namespace {

// Copying and printing recurse. The deepest real message, a sequence of maps, has 7 levels.
constexpr int kMostLevels = 64;

void expect(bool holds, const nlohmann::json& found, std::string_view expected) {
  if (!holds) fail<ProtocolError>("a JSON {} where {} belongs", found.type_name(), expected);
}

void check_depth(const nlohmann::json& value, int depth) {
  if (!value.is_structured()) return;
  if (depth > kMostLevels) fail<ProtocolError>("JSON nested more than {} deep", kMostLevels);
  for (const auto& inner : value) check_depth(inner, depth + 1);
}

}  // namespace

Json::Json(bool value) : Json(holding(value)) {}
Json::Json(int64_t value) : Json(holding(value)) {}
Json::Json(double value) : Json(holding(value)) {}
Json::Json(const std::string& value) : Json(holding(value)) {}
Json::Json(const std::vector<std::string>& values) : Json(holding(values)) {}
Json::Json(const std::vector<int64_t>& values) : Json(holding(values)) {}
Json::Json(const std::map<std::string, std::string>& members) : Json(holding(members)) {}

Json::Json(const std::vector<Json>& values) {
  auto array = nlohmann::json::array();
  for (const Json& item : values) array.push_back(item.value_ ? *item.value_ : nlohmann::json());
  *this = holding(std::move(array));
}

Json Json::object(std::initializer_list<std::pair<const char*, Json>> members) {
  auto object = nlohmann::json::object();
  for (const auto& [key, member] : members) {
    if (member.value_) object[key] = *member.value_;
  }
  return holding(std::move(object));
}

Json Json::holding(nlohmann::json value) {
  Json json;
  json.value_ = std::make_shared<const nlohmann::json>(std::move(value));
  return json;
}

Json Json::part(const nlohmann::json& inner) const {
  Json json;
  json.value_ = {value_, &inner};
  return json;
}

Json Json::parse(std::string_view text) {
  auto value = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (value.is_discarded()) fail<ProtocolError>("text that is not JSON");
  check_depth(value, 0);
  return holding(std::move(value));
}

std::string Json::dump() const {
  return value_ ? value_->dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) : "null";
}

bool Json::is_null() const { return !value_ || value_->is_null(); }

Json Json::operator[](const char* key) const {
  if (is_null()) return {};
  expect(value_->is_object(), *value_, "an object");
  const auto found = value_->find(key);
  return found == value_->end() ? Json() : part(*found);
}

bool Json::boolean() const {
  if (is_null()) return false;
  expect(value_->is_boolean(), *value_, "true or false");
  return value_->get<bool>();
}

int64_t Json::integer() const {
  if (is_null()) return 0;
  expect(value_->is_number_integer(), *value_, "an integer");
  return value_->get<int64_t>();
}

double Json::real() const {
  if (is_null()) return 0;
  expect(value_->is_number(), *value_, "a number");
  return value_->get<double>();
}

std::string Json::string() const {
  if (is_null()) return {};
  expect(value_->is_string(), *value_, "a string");
  return value_->get<std::string>();
}

std::vector<Json> Json::items() const {
  if (is_null()) return {};
  expect(value_->is_array(), *value_, "an array");
  std::vector<Json> items;
  items.reserve(value_->size());
  for (const auto& item : *value_) items.push_back(part(item));
  return items;
}

std::vector<std::string> Json::strings() const {
  std::vector<std::string> strings;
  for (const Json& item : items()) strings.push_back(item.string());
  return strings;
}

std::vector<int64_t> Json::integers() const {
  std::vector<int64_t> integers;
  for (const Json& item : items()) integers.push_back(item.integer());
  return integers;
}

std::map<std::string, std::string> Json::string_map() const {
  if (is_null()) return {};
  expect(value_->is_object(), *value_, "an object");
  std::map<std::string, std::string> members;
  for (auto member = value_->begin(); member != value_->end(); ++member) {
    members[member.key()] = part(member.value()).string();
  }
  return members;
}

}  // namespace onnxwhy
