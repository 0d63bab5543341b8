#include "parser/saved/report_reader.h"

#include "parser/saved/json_reader.h"

namespace reachflow {

Report read_shard_report(const Source& source) {
  using saved::Json;
  return saved::read_json_with_source_range({&source, 0, 0}, "report", [&] {
    const Json json = saved::parse_json(source.text);
    saved::require_valid(json.contains("shard") && !json.at("shard").is_null(),
                         "`shard` is missing; expected the output of `verify --shard K/N --json`");
    const Json& shard = json.at("shard");
    Report report;
    report.shard = {saved::read_integer(shard.at("index")), saved::read_integer(shard.at("count")),
                    shard.at("question").get<std::string>()};
    saved::require_valid(report.shard->index >= 1 && report.shard->index <= report.shard->count,
                         "shard index {} is outside [1, {}]", report.shard->index,
                         report.shard->count);
    for (const Verdict verdict : {Verdict::Safe, Verdict::Unsafe, Verdict::Unknown}) {
      if (json.at("verdict") == name_of(verdict)) report.verdict = verdict;
    }
    saved::require_valid(report.verdict.has_value(), "{} is not a verdict", json.at("verdict"));
    if (!json.at("reason").is_null()) report.reason = json.at("reason").get<std::string>();
    report.segment_count = json.at("segments").get<std::size_t>();
    report.seconds = json.at("analysis_seconds").get<double>();
    report.cut_by_jump_bound = json.at("jump_bound_reached").get<bool>();
    const auto read_optional = [&](const char* key) {
      return json.value(key, Json()).is_null() ? std::nullopt
                                               : std::optional(json.at(key).get<double>());
    };
    report.margin = read_optional("margin");
    report.end_time = read_optional("runs_end_by");
    return report;
  });
}

}  // namespace reachflow
