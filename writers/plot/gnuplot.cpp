#include "writers/plot/gnuplot.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <optional>

#include "core/numeric/decimal.h"
#include "core/support/precondition.h"

namespace reachflow {
namespace {

constexpr int exec_failed_status = 127;

/// Runs in the child after `vfork`, so it makes only system calls. Unlike `posix_spawn`, it makes
/// the kernel kill the child whenever the parent terminates.
[[noreturn]] void execute_child(char* const* arguments, int input, int output, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent && dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
      dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO) >= 0)
    execvp(arguments[0], arguments);
  _exit(exec_failed_status);
}

/// Returns the child's process id, or a negative value on failure. `fork` would copy the page
/// tables, and may fail for a large process.
pid_t start_child(char* const* arguments, int input, int output) {
  const pid_t parent = getpid();
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): see `execute_child`
  if (child == 0) execute_child(arguments, input, output, parent);
  return child;
}

/// Returns gnuplot's wait status, or nullopt if it cannot be executed. Its standard output is
/// appended to `output`.
std::optional<int> spawn_gnuplot(int input, std::string& output,
                                 const std::filesystem::path& name) {
  std::array<int, 2> pipe_descriptors{};
  if (pipe2(pipe_descriptors.data(), O_CLOEXEC) != 0) throw WriteError::make_error_from_errno(name);
  const FileHandle reader(fdopen(pipe_descriptors[0], "rb"));
  // gnuplot reads a named script ten times as fast as its unbuffered standard input.
  std::array<std::string, 3> argument_storage{"gnuplot", "--default-settings", "/dev/stdin"};
  const std::array<char*, 4> arguments{argument_storage[0].data(), argument_storage[1].data(),
                                       argument_storage[2].data(), nullptr};
  const pid_t child = start_child(arguments.data(), input, pipe_descriptors[1]);
  close(pipe_descriptors[1]);
  if (child < 0) throw WriteError::make_error_from_errno(name);
  std::array<char, 1 << 16> buffer{};
  while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), reader.get()))
    output.append(buffer.data(), size);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == exec_failed_status) return std::nullopt;
  return status;
}

}  // namespace

bool is_image_path(const std::filesystem::path& path) {
  return path.extension() == ".png" || path.extension() == ".svg" || path.extension() == ".pdf";
}

std::string format_terminal_command(const std::filesystem::path& path, int column_count,
                                    int row_count) {
  REACHFLOW_EXPECTS(is_image_path(path));
  const double scale = column_count == 1 ? 1 : 0.7;
  const double width = scale * column_count;
  const double height = 0.75 * scale * row_count;
  if (path.extension() == ".png")
    return fmt::format("set terminal pngcairo size {:.0f},{:.0f} font ',13' noenhanced\n",
                       1000 * width, 1000 * height);
  if (path.extension() == ".svg")
    return fmt::format(
        "set terminal svg size {:.0f},{:.0f} font ',14' background rgb 'white' noenhanced\n",
        800 * width, 800 * height);
  return fmt::format("set terminal pdfcairo size {:.2f}in,{:.2f}in font ',12' noenhanced\n",
                     5 * width, 5 * height);
}

void append_gnuplot_polygon(std::string& text, const Polygon& polygon) {
  for (const auto& [x, y] : polygon) {
    append_decimal(text, x);
    text += ' ';
    append_decimal(text, y);
    text += '\n';
  }
  text += "\n\n";
}

std::string format_tick_commands(char axis, const Interval& range) {
  constexpr int default_digit_count = 6;
  constexpr int max_digit_count = 17;
  constexpr double max_tick_count = 20;
  if (!range.is_finite() || range.get_width() <= underflow_bound) return "";
  const auto get_exponent = [](double x) { return static_cast<int>(std::floor(std::log10(x))); };
  const int digit_count =
      get_exponent(range.get_magnitude()) - get_exponent(range.get_width() / max_tick_count) + 1;
  if (digit_count <= default_digit_count) return "";
  // Long labels on the x axis would overlap unless rotated.
  return fmt::format("; set format {} '%.{}g'{}", axis, std::min(digit_count, max_digit_count),
                     axis == 'x' ? "; set xtics rotate by 30 right" : "");
}

std::string format_title_command(const CoverageWarnings& warnings) {
  if (warnings.empty()) return "";
  return fmt::format("; set title \"{}\" textcolor rgb '#cc0000'", fmt::join(warnings, "\\n"));
}

void run_gnuplot(const Spool& script, StagedFile& image) {
  const FileHandle input(std::tmpfile());
  if (!input) throw WriteError::make_error_from_errno(image.get_path());
  script.copy_file_to_stream(input.get(), image.get_path());
  if (std::fseek(input.get(), 0, SEEK_SET) != 0)
    throw WriteError::make_error_from_errno(image.get_path());
  // The image is read through a pipe, because gnuplot does not detect a full disk.
  std::string image_data;
  const std::optional<int> status =
      spawn_gnuplot(fileno(input.get()), image_data, image.get_path());
  if (status != 0) {
    throw WriteError(
        fmt::format("cannot draw {}: {}", image.get_path().string(),
                    status ? "gnuplot failed" : "gnuplot is missing; install gnuplot-nox"));
  }
  if (image_data.empty())
    throw WriteError(
        fmt::format("cannot draw {}: gnuplot wrote no image", image.get_path().string()));
  image << image_data;
}

}  // namespace reachflow
