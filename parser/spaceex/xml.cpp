#include "parser/spaceex/xml.h"

// Expat declares its limits on entity expansion only under this macro.
#define XML_DTD
#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <new>

namespace reachflow::spaceex {
namespace {

class XmlTreeBuilder {
 public:
  explicit XmlTreeBuilder(const Source& file) : file_(file) {
    if (!parser_) throw std::bad_alloc();
    XML_Parser parser = parser_.get();
    XML_SetUserData(parser, this);
    XML_SetElementHandler(parser, dispatch_event<&XmlTreeBuilder::open_element>,
                          dispatch_event<&XmlTreeBuilder::close_element>);
    XML_SetCharacterDataHandler(parser, dispatch_event<&XmlTreeBuilder::append_text>);
    XML_SetEntityDeclHandler(parser, dispatch_event<&XmlTreeBuilder::declare_entity>);
    // An external DTD may declare entities and default attributes, which would be skipped.
    XML_SetNotStandaloneHandler(parser, [](void* /*builder*/) -> int { return XML_STATUS_ERROR; });
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser, 2);
  }

  XmlElement build_tree() {
    const XML_Status status =
        XML_Parse(parser_.get(), file_.text.data(), static_cast<int>(file_.text.size()), XML_TRUE);
    if (exception_) std::rethrow_exception(exception_);
    if (status == XML_STATUS_OK) return std::move(open_elements_.front().children.front());
    const XML_Error code = XML_GetErrorCode(parser_.get());
    if (code == XML_ERROR_NO_MEMORY) throw std::bad_alloc();
    throw InputError(get_position(),
                     fmt::format("invalid XML: {}{}", XML_ErrorString(code), get_error_hint(code)));
  }

 private:
  static std::string_view get_error_hint(XML_Error code) {
    switch (code) {
      case XML_ERROR_INVALID_TOKEN:
        return "; write &lt; for < and &amp; for &, and save the file in its declared encoding";
      case XML_ERROR_UNKNOWN_ENCODING:
      case XML_ERROR_INCORRECT_ENCODING: return "; save the file as UTF-8, and declare that";
      case XML_ERROR_NOT_STANDALONE: return "; an external DTD is not read";
      default: return "";
    }
  }

  /// Calls `Handler`, and prevents its exception from unwinding through Expat's C frames.
  template <auto Handler, class... Arguments>
  static void dispatch_event(void* data, Arguments... arguments) {
    auto& builder = *static_cast<XmlTreeBuilder*>(data);
    if (builder.exception_) return;
    try {
      (builder.*Handler)(arguments...);
    } catch (...) {
      builder.exception_ = std::current_exception();
      XML_StopParser(builder.parser_.get(), XML_FALSE);
    }
  }

  SourceRange get_position() const {
    const auto offset =
        static_cast<std::uint32_t>(std::max<XML_Index>(0, XML_GetCurrentByteIndex(parser_.get())));
    return {&file_, offset, offset};
  }

  void open_element(const char* name, const char** attributes) {
    if (std::ssize(open_elements_) > limits::max_nesting_depth)
      throw InputError(get_position(), fmt::format("XML nesting depth exceeds the limit of {}",
                                                   limits::max_nesting_depth));
    XmlElement& element = open_elements_.emplace_back(XmlElement{name, get_position()});
    element.text_start = element.source_range;
    for (; *attributes != nullptr; attributes += 2)
      element.attributes.emplace(attributes[0], attributes[1]);
  }

  void close_element(const char* /*name*/) {
    XmlElement element = std::move(open_elements_.back());
    open_elements_.pop_back();
    open_elements_.back().children.push_back(std::move(element));
  }

  void append_text(const char* text, int size) {
    XmlElement& element = open_elements_.back();
    if (element.text.empty()) element.text_start = get_position();
    element.text.append(text, size);
  }

  void declare_entity(const char* name, int /*is_parameter*/, const char* value, int /*size*/,
                      const char* /*base*/, const char* /*system_id*/, const char* /*public_id*/,
                      const char* /*notation*/) {
    if (value == nullptr)
      throw InputError(get_position(),
                       fmt::format("entity '{}' is external, and no other file is read", name));
    // Expat expands nested entities recursively.
    if (++entity_count_ > limits::max_nesting_depth)
      throw InputError(get_position(),
                       fmt::format("the number of XML entities exceeds the limit of {}",
                                   limits::max_nesting_depth));
  }

  const Source& file_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::vector<XmlElement> open_elements_{1};  ///< The first is the document node.
  int entity_count_ = 0;
  std::exception_ptr exception_;
};

}  // namespace

std::string_view XmlElement::get_attribute(std::string_view key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? std::string_view() : found->second;
}

std::vector<const XmlElement*> XmlElement::get_children(std::string_view child_name) const {
  std::vector<const XmlElement*> matches;
  for (const XmlElement& child : children) {
    if (child.name == child_name) matches.push_back(&child);
  }
  return matches;
}

XmlElement parse_xml(const Source& file) {
  check_source_size(file, limits::max_model_bytes);
  return XmlTreeBuilder(file).build_tree();
}

}  // namespace reachflow::spaceex
