#include "reference/registry.h"

#include <map>

#include "reference/families.h"  // made by cmake/tables.cmake

namespace onnxwhy {

const std::vector<Operator>& all_operators() {
  static const std::vector<Operator> operators = [] {
    std::vector<Operator> all;
    for (const auto family : kFamilies) {
      const std::vector<Operator> members = family();
      all.insert(all.end(), members.begin(), members.end());
    }
    return all;
  }();
  return operators;
}

const Operator* find_operator(std::string_view domain, std::string_view name) {
  static const auto index = [] {
    std::map<std::pair<std::string_view, std::string_view>, const Operator*> by_name;
    for (const Operator& op : all_operators()) by_name[{op.domain, op.name}] = &op;
    return by_name;
  }();
  const auto found = index.find({domain, name});
  return found == index.end() ? nullptr : found->second;
}

}  // namespace onnxwhy
