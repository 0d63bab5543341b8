#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/certificate/certificate.h"
#include "core/invariant/scale_estimate.h"
#include "core/model/run.h"
#include "core/support/deadline.h"
#include "core/support/lazy.h"
#include "core/support/worker_pool.h"

namespace reachflow {

/// An incremental search for a certificate by one method. It is untrusted: its certificate is a
/// candidate until `check_certificate` accepts it.
class InvariantSearch {
 public:
  enum class SearchStatus : std::uint8_t { Running, Converged, Failed };

  virtual ~InvariantSearch() = default;

  virtual void run_iteration(WorkerPool& workers) = 0;
  /// Returns the candidate. The status must be Converged.
  virtual Certificate make_certificate() const = 0;
  /// Resumes the search after the checker has rejected the candidate.
  virtual void reject_certificate() = 0;

  ProofMethod get_method() const { return method_; }
  SearchStatus get_status() const { return status_; }
  /// Deterministic estimate of the CPU time used, in microseconds.
  double get_work() const { return work_; }
  std::size_t get_image_count() const { return image_count_; }
  /// Describes the first inconclusive post image of the last failed round; empty if there is none.
  const std::string& get_failure_reason() const { return failure_reason_; }
  /// Estimated time at which runs reach the post image that `get_failure_reason` describes.
  double get_failure_time() const { return failure_time_; }
  /// A validated run into the unsafe set, if the search failed because it found one.
  const std::optional<ExactRun>& get_unsafe_run() const { return unsafe_run_; }

 protected:
  explicit InvariantSearch(ProofMethod method) : method_(method) {}

  ProofMethod method_;
  SearchStatus status_ = SearchStatus::Running;
  double work_ = 0;
  std::size_t image_count_ = 0;
  std::string failure_reason_;
  double failure_time_ = 0;
  std::optional<ExactRun> unsafe_run_;
};

// `model` and `scale_estimate` must outlive the returned search.
std::unique_ptr<InvariantSearch> make_paving_search(const Model& model,
                                                    const ScaleEstimate& scale_estimate,
                                                    ProofMethod method, Deadline deadline);
/// The only search that uses the model's horizon. Unless `is_only_search`, it fails when one
/// iteration would starve the other searches.
std::unique_ptr<InvariantSearch> make_polyhedral_search(
    const Model& model, const LazyValue<ScaleEstimate>& scale_estimate, Deadline deadline,
    bool is_only_search);

}  // namespace reachflow
