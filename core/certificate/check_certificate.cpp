#include "core/certificate/check_certificate.h"

#include "core/certificate/box_checker.h"
#include "core/certificate/polyhedral_checker.h"
#include "core/numeric/floating_point_environment.h"
#include "core/support/precondition.h"

namespace reachflow {

CertificateCheckResult check_certificate(const Model& model, const Certificate& certificate,
                                         const Deadline& deadline, WorkerPool& workers,
                                         std::vector<StateCell>* reach_tube) {
  for (const StateCell& cell : certificate.cells)
    REACHFLOW_EXPECTS(std::ssize(cell.box) == model.system.get_dimension());
  const ScopedFloatingPointEnvironment environment;
  if (certificate.settings.method == ProofMethod::Polyhedra)
    return check_polyhedral_cells(model.system, model.specification, certificate, deadline,
                                  reach_tube);
  if (model.system.is_relational)
    return std::unexpected(CheckFailure{CheckFailure::Kind::UnsupportedMethod, {}});
  return check_box_cells(model, certificate, deadline, workers, reach_tube);
}

}  // namespace reachflow
