#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string_view>
#include <system_error>

#include "cli/commands.h"
#include "cli/out_of_memory.h"
#include "core/numeric/floating_point_environment.h"
#include "parser/source.h"
#include "writers/file_transaction.h"

namespace {

constexpr int failure_status = 1;
constexpr int bad_input_status = 2;

bool is_environment_flag_set(const char* variable) {
  const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): no threads yet
  return value != nullptr && !std::string_view(value).empty() && std::string_view(value) != "0";
}

int report_error(int status, const char* prefix, const char* message) {
  (void)std::fprintf(stderr, "%s%s\n", prefix, message);
  return status;
}

int report_system_error(const std::system_error& error) {
  // `fmt::print` throws this when the standard output fails.
  if (std::ferror(stdout) != 0)
    return report_error(failure_status, "reachflow: error: cannot write the standard output: ",
                        error.code().message().c_str());
  if (error.code() == std::errc::resource_unavailable_try_again)
    return report_error(failure_status,
                        "reachflow: error: ", "cannot start a thread: out of memory or processes");
  return report_error(failure_status, "reachflow: error: ", error.what());
}

}  // namespace

int main(int argc, char** argv) {
  const reachflow::ScopedFloatingPointEnvironment environment;
  const auto start = reachflow::Deadline::Clock::now();
  // Exceeding the file size limit (RLIMIT_FSIZE) then makes the write fail instead of raising a
  // signal.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  reachflow::install_out_of_memory_handlers();
  try {
    const bool is_terminal = isatty(STDOUT_FILENO) != 0;
    const bool use_color = is_environment_flag_set("CLICOLOR_FORCE") ||
                           (is_terminal && !is_environment_flag_set("NO_COLOR"));
    const reachflow::CommandLineOptions options =
        reachflow::parse_options({argv, argv + argc}, isatty(STDIN_FILENO) != 0);
    reachflow::Supervisor supervisor(start, options.timeout);
    const int status = reachflow::execute_command(
        options, {supervisor, is_terminal, use_color, is_terminal && isatty(STDERR_FILENO) != 0});
    supervisor.print_report("", reachflow::make_silent_fallback(status));
    return status;
  } catch (const reachflow::InputError& error) {
    return report_error(bad_input_status, "", error.what());
  } catch (const reachflow::UsageError& error) {
    return report_error(bad_input_status, "reachflow: error: ", error.what());
  } catch (const reachflow::WriteError& error) {
    return report_error(failure_status, "reachflow: error: ", error.what());
  } catch (const std::bad_alloc&) {
    reachflow::exit_out_of_memory();
  } catch (const std::system_error& error) {
    return report_system_error(error);
  } catch (const std::exception& error) {
    return report_error(failure_status, "reachflow: internal error: ", error.what());
  }
}
