#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "cli/output_files.h"
#include "core/support/deadline.h"
#include "writers/file_transaction.h"

namespace reachflow {

/// The exit status, output and cleanup of a forced exit.
struct ForcedExit {
  int status = 1;
  std::string report = {};      ///< For the standard output.
  std::string diagnostic = {};  ///< For the standard error.
  std::vector<OutputFile> stale_files = {};
};

/// A thread that terminates the process within one second of the timeout, SIGINT, SIGTERM or
/// SIGHUP.
///
/// Each of these first expires the deadlines, so that the command can stop cooperatively and keep
/// its partial results. Not every long computation polls a deadline, so after a grace period the
/// supervisor executes the command's latest ForcedExit. It also terminates the process before the
/// OOM killer does.
class Supervisor {
 public:
  /// Runs on the supervisor's thread, so it must own its data. `cause` is a phrase for messages.
  using FallbackHandler = std::function<ForcedExit(const std::string& cause)>;

  /// The timeout counts from `start`. Construct it before any other thread: it blocks the signals.
  Supervisor(Deadline::Clock::time_point start, std::optional<double> timeout_seconds);

  /// Applies only if the constructor got no timeout. nullopt removes the default.
  void set_default_timeout(std::optional<double> seconds);
  /// Expires at the timeout or a signal, and at the latest `max_seconds` from now.
  Deadline get_deadline(std::optional<double> max_seconds = {}) const;
  /// Expires early in the grace period. For computations that save the results of a stopped run.
  Deadline get_output_deadline() const { return {std::nullopt, &is_output_due_}; }
  /// Expires late in the grace period, in time to commit the files that are complete by then.
  Deadline get_commit_deadline() const { return {std::nullopt, &is_commit_due_}; }

  void set_fallback(FallbackHandler fallback);
  /// No forced exit happens while the returned lock is held. Its owner must not block or compute
  /// for long.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> defer_exit() {
    return std::unique_lock(mutex_);
  }
  /// Commits `transaction`, and prints the report that `format_report` returns for the committed
  /// paths. A forced exit does both or neither. Throws WriteError.
  void commit_and_report(
      FileTransaction& transaction, int status,
      const std::function<std::string(const std::vector<std::filesystem::path>&)>& format_report);
  /// Prints `report` and installs `next_fallback` atomically, so that the standard output receives
  /// exactly one complete report. Throws WriteError.
  void print_report(std::string_view report, FallbackHandler next_fallback);

 private:
  std::optional<Deadline::Clock::time_point> get_timeout_time() const;
  void run_supervision_loop(const std::stop_token& stop);
  [[noreturn]] void force_exit();

  Deadline::Clock::time_point start_;
  std::optional<double> timeout_seconds_;
  sigset_t signals_;
  std::atomic<bool> is_interrupted_ = false;
  std::atomic<bool> is_output_due_ = false;
  std::atomic<bool> is_commit_due_ = false;

  mutable std::recursive_mutex mutex_;
  std::optional<double> default_timeout_seconds_;
  FallbackHandler fallback_;

  std::jthread thread_;
};

/// A fallback for a command that has nothing left to print or write.
Supervisor::FallbackHandler make_silent_fallback(int status);

}  // namespace reachflow
