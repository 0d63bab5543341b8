#include "cli/supervisor.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/time.h>
#include <unistd.h>

#include <cstdio>
#include <tuple>
#include <utility>

#include "cli/out_of_memory.h"

namespace reachflow {
namespace {

using Clock = Deadline::Clock;

constexpr timespec poll_interval{.tv_sec = 0, .tv_nsec = 25'000'000};
constexpr std::chrono::milliseconds output_period(300);
constexpr std::chrono::milliseconds writing_period(500);
/// The remainder of the second is reserved for the report, and for the kernel to release the
/// memory.
constexpr std::chrono::milliseconds grace_period(700);
constexpr timeval blocked_output_interval{.tv_sec = 0, .tv_usec = 200'000};

Clock::time_point add_seconds(Clock::time_point time, double seconds) {
  return time + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

/// Threads that start later inherit the mask, so only `sigtimedwait` receives these signals.
sigset_t block_termination_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // `nohup` ignores it.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

bool is_blocked(int descriptor) {
  pollfd request{.fd = descriptor, .events = POLLOUT, .revents = 0};
  return poll(&request, 1, 0) == 0;
}

void exit_if_output_is_blocked(int /*signal*/) {
  if (is_blocked(STDERR_FILENO)) _exit(1);
  if (!is_blocked(STDOUT_FILENO)) return;
  constexpr std::string_view message =
      "reachflow: error: cannot write the standard output: its reader is blocked\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  _exit(1);
}

/// Without this timer, a pipe that is never read would block the exit indefinitely.
void start_blocked_output_timer() {
  struct sigaction action{};
  action.sa_handler = exit_if_output_is_blocked;
  action.sa_flags = SA_RESTART;
  sigaction(SIGALRM, &action, nullptr);
  const itimerval timer{blocked_output_interval, blocked_output_interval};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

/// The caller holds the lock of `stdout`.
bool write_report(std::string_view report) {
  return std::fwrite(report.data(), 1, report.size(), stdout) == report.size() &&
         std::fflush(stdout) == 0;
}

}  // namespace

Supervisor::FallbackHandler make_silent_fallback(int status) {
  return [status](const std::string& /*cause*/) { return ForcedExit{status}; };
}

Supervisor::Supervisor(Clock::time_point start, std::optional<double> timeout_seconds)
    : start_(start),
      timeout_seconds_(timeout_seconds),
      signals_(block_termination_signals()),
      fallback_(make_silent_fallback(1)),
      thread_([this](const std::stop_token& stop) { run_supervision_loop(stop); }) {}

void Supervisor::set_default_timeout(std::optional<double> seconds) {
  const std::scoped_lock lock(mutex_);
  default_timeout_seconds_ = seconds;
}

std::optional<Clock::time_point> Supervisor::get_timeout_time() const {
  const std::scoped_lock lock(mutex_);
  return (timeout_seconds_ ? timeout_seconds_ : default_timeout_seconds_)
      .transform([&](double seconds) { return add_seconds(start_, seconds); });
}

Deadline Supervisor::get_deadline(std::optional<double> max_seconds) const {
  std::optional<Clock::time_point> end = get_timeout_time();
  if (max_seconds)
    end = std::min(end.value_or(Clock::time_point::max()), add_seconds(Clock::now(), *max_seconds));
  return {end, &is_interrupted_};
}

void Supervisor::set_fallback(FallbackHandler fallback) {
  const std::scoped_lock lock(mutex_);
  fallback_ = std::move(fallback);
}

void Supervisor::commit_and_report(
    FileTransaction& transaction, int status,
    const std::function<std::string(const std::vector<std::filesystem::path>&)>& format_report) {
  transaction.flush_files();
  std::string report;
  {
    const auto exit_guard = defer_exit();
    report = format_report(transaction.commit_files());
    fallback_ = [status, report](const std::string& /*cause*/) {
      return ForcedExit{status, report};
    };
  }
  print_report(report, make_silent_fallback(status));
}

void Supervisor::print_report(std::string_view report, FallbackHandler next_fallback) {
  {
    // The same lock order as in `force_exit`, which then waits for the end of this report.
    const std::scoped_lock lock(mutex_);
    fallback_ = std::move(next_fallback);
    flockfile(stdout);
  }
  const bool is_written = write_report(report);
  funlockfile(stdout);
  if (!is_written) throw WriteError::make_error_from_errno("the standard output");
}

void Supervisor::run_supervision_loop(const std::stop_token& stop) {
  const std::stop_callback wake_callback(stop,
                                         [self = pthread_self()] { pthread_kill(self, SIGINT); });
  Clock::time_point signal_time = Clock::time_point::max();
  while (true) {
    const bool has_signal = sigtimedwait(&signals_, nullptr, &poll_interval) > 0;
    if (stop.stop_requested()) return;
    const Clock::time_point now = Clock::now();
    if (has_signal && !is_interrupted_.exchange(true)) signal_time = now;
    const Clock::time_point stop_time =
        std::min(signal_time, get_timeout_time().value_or(signal_time));
    is_output_due_ = now - output_period >= stop_time;
    is_commit_due_ = now - writing_period >= stop_time;
    if (now - grace_period >= stop_time) force_exit();
    if (is_memory_exhausted()) {
      const std::scoped_lock lock(mutex_);
      exit_out_of_memory();
    }
  }
}

/// Never releases its locks, so the command can neither commit files nor print afterwards.
void Supervisor::force_exit() {
  mutex_.lock();
  const ForcedExit forced_exit =
      fallback_(is_interrupted_
                    ? "interrupted"
                    : fmt::format("timeout after {:g} s",
                                  timeout_seconds_.value_or(default_timeout_seconds_.value_or(0))));
  remove_stale_files(forced_exit.stale_files);
  start_blocked_output_timer();
  flockfile(stdout);
  const bool is_written = write_report(forced_exit.report);
  (void)std::fputs(is_written ? forced_exit.diagnostic.c_str()
                              : "reachflow: error: cannot write the standard output\n",
                   stderr);
  _exit(is_written ? forced_exit.status : 1);
}

}  // namespace reachflow
