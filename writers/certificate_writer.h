#pragma once

#include <array>

#include "core/certificate/certificate.h"
#include "core/model/system.h"
#include "writers/file_signature.h"
#include "writers/file_transaction.h"

namespace reachflow {

inline constexpr std::array certificate_signatures{FileSignature{R"({"reachflow_certificate":)"}};

/// Writes `certificate` to `file` as JSON, with one cell per line. Every number is exact.
void write_certificate(const System& system, const Certificate& certificate, StagedFile& file);

}  // namespace reachflow
