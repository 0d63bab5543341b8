#pragma once

#include "core/certificate/certificate.h"
#include "core/model/model.h"
#include "parser/source.h"

namespace reachflow {

/// Throws InputError unless `source` is well formed and matches the variables and modes of `model`.
/// Does not check that the certificate is valid.
Certificate read_certificate(const Source& source, const Model& model);

}  // namespace reachflow
