#pragma once

#include <span>
#include <string>

#include "core/model/model.h"
#include "core/verify/checkers/diagnosis.h"

namespace reachflow {

/// Returns a lowercase clause. The names of modes and variables come from `model`.
std::string format_diagnosis(const Model& model, const Diagnosis& diagnosis);

/// Joins the clauses of `diagnoses` with semicolons.
std::string format_diagnoses(const Model& model, std::span<const Diagnosis> diagnoses);

}  // namespace reachflow
