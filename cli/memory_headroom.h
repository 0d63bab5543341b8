#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace reachflow {

/// The number after `key` on the first line of the file that starts with `key`, if there is one.
inline std::optional<std::int64_t> read_statistic(const std::filesystem::path& path,
                                                  std::string_view key = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::int64_t value = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> value) return value;
  }
  return std::nullopt;
}

/// The bytes that the process can still allocate before the kernel's OOM killer acts: the minimum
/// over the system and each enclosing control group. `root` contains `proc` and `sys`.
inline std::int64_t read_memory_headroom(const std::filesystem::path& root) {
  const std::filesystem::path meminfo = root / "proc/meminfo";
  std::int64_t headroom = INT64_MAX;
  if (const auto available = read_statistic(meminfo, "MemAvailable:"))
    headroom = (*available + read_statistic(meminfo, "SwapFree:").value_or(0)) * 1024;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && !line.contains(":memory:")) continue;
    std::filesystem::path directory =
        root / (is_version_2 ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (const auto& name : std::filesystem::path(line.substr(line.find(":/") + 1))) {
      directory /= name.relative_path();
      const auto limit =
          read_statistic(directory / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
      // The kernel can reclaim the page cache, so only anonymous memory counts.
      const auto used =
          read_statistic(directory / "memory.stat", is_version_2 ? "anon " : "total_rss ");
      if (limit && used) headroom = std::min(headroom, *limit - *used);
    }
  }
  return headroom;
}

}  // namespace reachflow
