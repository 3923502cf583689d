#pragma once

#include <algorithm>
#include <string>
#include <vector>

// Linear searches, for short lists.
namespace onnxwhy {

template <class List, class Item>
bool contains(const List& list, const Item& item) {
  return std::ranges::find(list, item) != list.end();
}

template <class List, class Item>
void add_once(List& list, const Item& item) {
  if (!contains(list, item)) list.push_back(item);
}

/// The `name` of each item.
template <class List>
std::vector<std::string> names_in(const List& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

}  // namespace onnxwhy
