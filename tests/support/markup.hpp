#pragma once

// A strict reader of XML, to see a report as a browser would.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "troupe/core/text.hpp"

namespace troupe::test {

struct Element {
  std::string name;
  std::map<std::string, std::string> attributes{};
  std::vector<Element> children{};
  /// Without its children's.
  std::string text{};

  /// Its descendants of this name, in order. With no name, all of them.
  std::vector<const Element*> all(std::string_view wanted = "") const {
    std::vector<const Element*> found;
    for (const Element& child : children) {
      if (wanted.empty() || child.name == wanted) found.push_back(&child);
      for (const Element* deeper : child.all(wanted)) found.push_back(deeper);
    }
    return found;
  }

  std::vector<std::string> texts(std::string_view wanted) const {
    std::vector<std::string> found;
    for (const Element* element : all(wanted)) found.push_back(element->text);
    return found;
  }

  const Element& section(std::string_view title) const {
    for (const Element* element : all("section")) {
      if (element->children.at(0).text == title) return *element;
    }
    fail("markup", "there is no section ", title);
  }
};

class MarkupReader {
 public:
  /// Throws unless the source is one well-formed element, with numbers where numbers belong.
  static Element read(std::string_view source) {
    MarkupReader reader(source);
    reader.skip("<!DOCTYPE html>\n");
    Element root = reader.element();
    reader.skip("\n");
    reader.require(reader.rest_.empty());
    return root;
  }

 private:
  explicit MarkupReader(std::string_view source) : rest_(source) {}

  void require(bool holds) const {
    if (!holds) fail("markup", "is malformed before ", rest_.substr(0, 60));
  }

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  /// Up to one of `stops`, with references replaced.
  std::string until(std::string_view stops) {
    std::string text;
    while (require(!rest_.empty()), stops.find(rest_[0]) == std::string_view::npos) {
      if (skip("&")) {
        require(skip("#"));
        text += static_cast<char>(std::stoi(until(";")));
        skip(";");
        continue;
      }
      const char* start = rest_.data();
      const int code = formatting::take_character(rest_).value_or(0);
      require((code >= ' ' || code == '\n') && code != '<');
      text.append(start, rest_.data());
    }
    return text;
  }

  Element element() {
    require(skip("<"));
    Element made{until(" />")};
    while (skip(" ")) {
      const std::string key = until("=");
      require(skip("=\"") && !made.attributes.contains(key));
      const std::string& value = made.attributes[key] = until("\"");
      if (key.size() <= 2 || key == "points" || key == "height" || key == "fill-opacity") {
        require(value.find('n') == std::string::npos);  // As in nan and inf.
      }
      skip("\"");
    }
    if (skip("/>")) return made;
    require(skip(">"));
    while (made.text += until("<"), !skip("</")) made.children.push_back(element());
    require(skip(made.name + '>'));
    return made;
  }

  std::string_view rest_;
};

}  // namespace troupe::test
