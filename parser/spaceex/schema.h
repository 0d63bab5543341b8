#pragma once

#include "parser/spaceex/xml.h"

namespace reachflow::spaceex {

/// Throws InputError at an element, attribute or text that is unknown, missing or duplicated
/// according to SpaceEx's format. Notes and editor layout are not checked.
void check_schema(const XmlElement& root);

}  // namespace reachflow::spaceex
