#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace onnxwhy {

/// An immutable JSON value that keeps nlohmann's header, which is slow to compile, in one file.
///
/// Null, which a missing member is too, reads as empty, zero or false. Reading any other value as
/// what it is not throws a ProtocolError.
class Json {
 public:
  Json() = default;
  // NOLINTBEGIN(google-explicit-constructor): messages are written as literals
  Json(bool value);
  Json(int value) : Json(int64_t{value}) {}
  Json(int64_t value);
  Json(double value);
  Json(const char* value) : Json(std::string(value)) {}
  Json(const std::string& value);
  Json(const std::vector<std::string>& values);
  Json(const std::vector<int64_t>& values);
  Json(const std::vector<Json>& values);
  Json(const std::map<std::string, std::string>& members);
  // NOLINTEND(google-explicit-constructor)
  static Json object(std::initializer_list<std::pair<const char*, Json>> members);

  static Json parse(std::string_view text);
  std::string dump() const;

  bool is_null() const;
  Json operator[](const char* key) const;
  bool boolean() const;
  int64_t integer() const;
  double real() const;
  std::string string() const;
  std::vector<Json> items() const;
  std::vector<std::string> strings() const;
  std::vector<int64_t> integers() const;
  std::map<std::string, std::string> string_map() const;

 private:
  static Json holding(nlohmann::json value);
  Json part(const nlohmann::json& inner) const;

  std::shared_ptr<const nlohmann::json> value_;
};

}  // namespace onnxwhy
