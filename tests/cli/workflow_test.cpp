// End-to-end workflows: images, restarts, shards, batches and installation.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/analysis.h"
#include "tests/support/command.h"
#include "tests/support/example_models.h"

namespace reachflow::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string quote_checkout_path(const std::string& path) {
  return fmt::format("'{}'", std::filesystem::absolute(path).string());
}

TEST(Images, ShowModesSetsAndRunsInEachProjection) {
  const TemporaryWorkspace workspace;
  workspace.write_file("tank.model", make_tank_model() + "unsafe { drain { c >= 0.3 } }");
  EXPECT_EQ(workspace
                .run_command(
                    "reachflow verify tank.model --runs 2 --image a.svg --axes c,h --image b.svg "
                    "--axes h")
                .status,
            10);
  const auto has_label = [](const std::string& word) { return HasSubstr(">" + word + "<"); };
  EXPECT_THAT(workspace.read_text("a.svg"),
              AllOf(has_label("fill"), has_label("drain"), has_label("initial"),
                    has_label("unsafe (projected)"), has_label("simulated"),
                    has_label("counterexample"), has_label("c")));
  EXPECT_THAT(workspace.read_text("b.svg"),
              AllOf(has_label("t"), has_label("h"), Not(has_label("c"))));
  EXPECT_EQ(workspace
                .run_command(
                    "reachflow tank.model && reachflow outputs/out.flow --image c.svg --axes c,h "
                    "--axes t,h")
                .status,
            0);
  EXPECT_THAT(workspace.read_text("c.svg"),
              AllOf(has_label("c"), has_label("t"), has_label("drain")));
  EXPECT_THAT(workspace.run_command("reachflow tank.model --image d.png --axes c,H").err,
              HasSubstr("did you mean 'h'?"));
}

TEST(GraphOption, NeverOverwritesTheModel) {
  const TemporaryWorkspace workspace;
  workspace.write_file("tank.model", make_tank_model());
  const std::string graph =
      workspace.run_command("reachflow check --graph tank.model", make_oscillator_model()).out;
  EXPECT_THAT(graph, AllOf(StartsWith("digraph"),
                           HasSubstr(R"(m0_0 -> m0_1 [label="if h >= 1\nc' := 0"])")));
  EXPECT_EQ(workspace.read_text("tank.model"), make_tank_model());
  workspace.run_command("reachflow check tank.model --graph tank.dot");
  EXPECT_EQ(workspace.read_text("tank.dot"), graph);
}

TEST(ConsoleReport, MarginIsATightLowerBound) {
  const CommandResult outcome = TemporaryWorkspace().run_command(
      "reachflow verify",
      make_continuous_model("x", "time 1", "x' = -x", "x in [1, 2]") + "unsafe { x <= 0.1 }");
  const double margin = std::stod(split_text(outcome.out, "at least ").at(1));
  EXPECT_LE(margin, std::exp(-1.0) - 0.1);
  EXPECT_GE(margin, std::exp(-1.0) - 0.101);
}

TEST(Restart, ResumesFromTheFinalSet) {
  const TemporaryWorkspace workspace;
  workspace.write_file(
      "m.model", make_continuous_model("x, y", "time 1", "x' = y  y' = -x", "x in [1, 2]  y = 0"));
  workspace.run_command("reachflow m.model --save-final half.init");
  const Report report = analyze_text(replace_all_occurrences(workspace.read_text("m.model"),
                                                             "init { x in [1, 2]  y = 0 }",
                                                             workspace.read_text("half.init")))
                            .report;
  EXPECT_TRUE(report.final->at(0).contains({2 * std::cos(2.0), std::cos(2.0)}));
  EXPECT_LT(report.final->at(0).get_width(), -1.001 * std::cos(2.0));
  EXPECT_EQ(
      workspace.run_command("reachflow verify m.model --init half.init --unsafe 'x >= 1.1'").status,
      0);
  workspace.run_command("reachflow --save-final never.init",
                        make_continuous_model("x", "time 2", "x' = x^2", "x = 1"));
  EXPECT_THAT(workspace.list_files(), Not(Contains("never.init")));
}

TEST(Shards, MergeToSafeOnlyIfAllShardsOfOneProblemAreSafe) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_continuous_model("x, y", "time 1", "x' = 0  y' = 0",
                                                        "x in [0, 1]  y in [0, 1]") +
                                      "unsafe { x >= 2 }");
  const auto run_shards = [&](const std::string& name, const std::string& options) {
    workspace.run_command(fmt::format(
        "for k in 1 2 3; do reachflow verify m.model {} --shard $k/3 --json >{}$k; done", options,
        name));
  };
  run_shards("a", "");
  run_shards("b", "--unsafe 'x >= 3'");
  workspace.run_command(
      "reachflow verify m.model --shard 2/2 --json >half; reachflow verify m.model --json >whole; "
      ": >empty");
  EXPECT_EQ(workspace.run_command("reachflow merge a3 a1 a2").status, 0);
  EXPECT_THAT(workspace.run_command("reachflow merge a1 a1 a3").out,
              AllOf(HasSubstr("UNKNOWN"), HasSubstr("shard 2 is missing")));
  for (const char* const other : {"b2", "half", "whole", "empty"})
    EXPECT_EQ(workspace.run_command(std::string("reachflow merge a1 a3 ") + other).status, 2)
        << other;
  // A single unsafe point at any position belongs to some shard.
  for (const char* const unsafe_point :
       {"x = 0 y = 0", "x = 1/3 y = 0.5", "x = 0.34 y = 0.49", "x = 1 y = 1"}) {
    run_shards("c", fmt::format("--unsafe '{}' --timeout 0.3", unsafe_point));
    EXPECT_NE(workspace.run_command("reachflow merge c1 c2 c3").status, 0) << unsafe_point;
  }
}

TEST(Batch, ResumesAfterSigkillAndRunsEachJobOnce) {
  const TemporaryWorkspace workspace;
  workspace.write_file(
      "models/m.model",
      replace_all_occurrences(make_continuous_model("x", "time 1", "x' = k", "x in [0, 1]"),
                              "setting", "par { k = 0 } setting") +
          "unsafe { x >= 3.5 }");
  // The third call kills the whole batch. Every other call is logged.
  workspace.write_file(
      "counted",
      "#!/bin/sh\ncd \"$(dirname \"$0\")\"\necho >>begun\n[ \"$(wc -l <begun)\" != 3 ] || { "
      "kill -KILL -\"$(cat group)\" $$; }\n"
      "echo \"$*\" >>ended\ncd - >/dev/null\nexec reachflow \"$@\"\n");
  const std::string batch = quote_checkout_path("scripts/batch") +
                            " models --sweep 'k=0,1,[1,2],3,oops' --jobs 1 --program ./counted";
  workspace.run_command("chmod +x counted; set -m; " + batch + " & echo $! >group; wait");
  EXPECT_EQ(split_text(workspace.read_text("ended"), "--par").size(), 1 + 2);
  EXPECT_EQ(workspace.run_command(batch).status, 1);
  EXPECT_EQ(split_text(workspace.read_text("ended"), "--par").size(), 1 + 5);
  EXPECT_EQ(workspace.run_command("cut -d '\"' -f 4,6 batch/results.csv | xargs -d '\\n'").out,
            "parameters\"verdict k=0\"SAFE k=1\"SAFE k=[1,2]\"SAFE k=3\"UNSAFE k=oops\"ERROR\n");
}

TEST(Batch, EscapesShellMetacharactersInNames) {
  const TemporaryWorkspace workspace;
  workspace.write_file("in/=a'`touch pwned`|\"$(touch pwned)..{}.model",
                       make_oscillator_model("") + "unsafe { x >= 2 }");
  workspace.write_file(
      "in/..xml",
      R"(<sspaceex><component id="c"><param name="x"/><location id="1" name="'`touch pwned`|../&#10;"><flow>x'==1</flow></location></component></sspaceex>)");
  workspace.write_file("in/..cfg",
                       "system = c\nscenario = supp\ninitially = \"x == 0\"\nforbidden = \"x >= "
                       "0.5\"\ntime-horizon = 1");
  const std::vector<std::string> before = workspace.list_files();
  EXPECT_EQ(workspace
                .run_command("cd in && " + quote_checkout_path("scripts/batch") +
                             " =* ..xml --shards 2 --out ../out -- --image p.svg")
                .status,
            0);
  EXPECT_THAT(workspace.read_text("out/results.csv"),
              AllOf(HasSubstr("\"'=a'`touch"), HasSubstr("\"SAFE\""), HasSubstr("\"UNSAFE\"")));
  EXPECT_THAT(workspace.read_text("out/results.md"), HasSubstr("\\`touch pwned\\`\\|"));
  EXPECT_EQ(
      workspace
          .run_command(
              "reachflow in/..xml --out out --image out/p.png && cd out && gnuplot outputs/.*.plt")
          .status,
      0);
  std::vector<std::string> added = workspace.list_files();
  std::erase_if(added,
                [&](const std::string& file) { return std::ranges::count(before, file) > 0; });
  EXPECT_THAT(added, Each(AllOf(StartsWith("out/"), Not(HasSubstr("pwned")))));
}

TEST(OutputFiles, AreUnchangedIfTheDiskIsFull) {
  const TemporaryWorkspace workspace;
  workspace.write_file("m.model", make_oscillator_model());
  const std::string command = "reachflow m.model --set 'fixed steps 0.001' --image a.png";
  workspace.run_command(command);
  const std::vector<std::string> files = workspace.list_files();
  const std::string before = workspace.read_text("outputs/out.flow") + workspace.read_text("a.png");
  for (const char* const extra_options : {" --set 'time 2'", " --set 'time 2' --set 'no output'"}) {
    const CommandResult outcome = workspace.run_command("ulimit -f 8; " + command + extra_options);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write"));
    EXPECT_EQ(workspace.list_files(), files);
    EXPECT_EQ(workspace.read_text("outputs/out.flow") + workspace.read_text("a.png"), before);
  }
}

TEST(ResourceLimits, OversizedInputAndOutOfMemoryAreReported) {
  const TemporaryWorkspace workspace;
  EXPECT_THAT(
      workspace.run_command("truncate -s 3G a.flow; ulimit -v 300000; reachflow a.flow").err,
      HasSubstr("larger than"));
  std::string names = "x";
  for (int i = 0; i < 9000; ++i) names += fmt::format(", y{}", i);
  const CommandResult outcome =
      workspace.run_command("ulimit -v 300000; reachflow --threads 1",
                            make_continuous_model(names, "time 1", "x' = x^2", "x = 0.1"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("out of memory"));
}

TEST(Package, WorksOutsideTheCheckoutAsAProgramAndALibrary) {
  const TemporaryWorkspace workspace;
  const CommandResult outcome = workspace.run_command(fmt::format(R"sh(set -e
    MAKEFLAGS= make -C {0} deb >/dev/null && dpkg-deb --extract {0}/build/reachflow_*.deb root
    dpkg-deb --control {0}/build/reachflow_*.deb control
    readelf --wide --dynamic --version-info root/usr/bin/reachflow >elf
    gunzip --keep root/usr/share/doc/reachflow/changelog.gz
    dpkg-parsechangelog -l root/usr/share/doc/reachflow/changelog -S Version >version
    (cd root && md5sum --check --quiet ../control/md5sums)
    # The shared libraries get Debian's own C++ runtime, even if a newer one is installed.
    runtime=$(dirname "$(dpkg --listfiles libstdc++6 | grep 'libstdc++.so.6$')")
    LD_LIBRARY_PATH=$runtime ldd -r root/usr/bin/reachflow >libraries 2>&1
    LD_LIBRARY_PATH=$runtime root/usr/bin/reachflow verify root/usr/share/reachflow/models/networks/fischer_2.model >/dev/null
    LD_LIBRARY_PATH=$runtime root/usr/bin/reachflow verify root/usr/share/reachflow/models/thermostat.model --image a.png >/dev/null
    g++ root/usr/share/reachflow/examples/decide.cpp $(pkg-config --define-prefix --cflags --libs root/usr/lib/pkgconfig/reachflow.pc)
    ./a.out
    . root/usr/share/bash-completion/completions/reachflow
    COMP_WORDS=(reachflow verify --sha) COMP_CWORD=2 && _reachflow reachflow && echo "${{COMPREPLY[@]}}")sh",
                                                                  quote_checkout_path(".")));
  EXPECT_EQ(outcome.out, "SAFE\n--shard\n") << outcome.err;
  ASSERT_EQ(outcome.status, 0);
  EXPECT_THAT(workspace.read_text("a.png"), StartsWith("\x89PNG"));

  EXPECT_THAT(workspace.read_text("elf"), HasSubstr("GLIBC_2."));
  for (const char* const has_label :
       {"RPATH", "RUNPATH", "libstdc++", "libgcc_s", "GLIBCXX", "CXXABI"})
    EXPECT_THAT(workspace.read_text("elf"), Not(HasSubstr(has_label)));
  EXPECT_THAT(
      workspace.read_text("libraries"),
      AllOf(HasSubstr("libppl"), Not(HasSubstr("not found")), Not(HasSubstr("undefined symbol"))));
  EXPECT_THAT(workspace.read_text("control/control"),
              AllOf(HasSubstr("Version: " + workspace.read_text("version")), HasSubstr("libc6 (>="),
                    Not(HasSubstr("@\n"))));
  EXPECT_THAT(workspace.read_text("root/usr/share/doc/reachflow/copyright"),
              AllOf(HasSubstr("/usr/share/common-licenses/GPL-3"),
                    HasSubstr("GCC Runtime Library Exception")));
}

TEST(Manual, DocumentsEveryOption) {
  const CommandResult help = TemporaryWorkspace().run_command(
      "for c in '' verify simulate check; do reachflow $c --help; done | grep -oE -- '--[a-z-]+' | "
      "xargs");
  const std::string page = replace_all_occurrences(read_file("packaging/reachflow.1"), "\\-", "-");
  ASSERT_THAT(help.out, HasSubstr("--shard"));
  for (const std::string& option : split_text(replace_all_occurrences(help.out, "\n", ""), " ")) {
    EXPECT_THAT(page, HasSubstr(option));
    EXPECT_THAT(read_file("docs/commands.md"), HasSubstr(option));
  }
}

/// Runs the commands of a `console` block and expects its output lines. `...` matches any text
/// within a line.
void expect_transcript(const TemporaryWorkspace& workspace, const std::string& block) {
  const std::vector<std::string> steps = split_text("\n" + block, "\n$ ");
  for (const std::string& step : std::span(steps).subspan(1)) {
    const std::vector<std::string> lines = split_text(step, "\n");
    const CommandResult outcome = workspace.run_command(lines.front());
    EXPECT_THAT(outcome.status, ::testing::AnyOf(0, 10)) << lines.front() << outcome.err;
    for (const std::string& line : std::span(lines).subspan(1)) {
      for (const std::string& fragment : split_text(line, "..."))
        EXPECT_THAT(outcome.out, HasSubstr(fragment)) << lines.front();
    }
  }
}

TEST(Manual, ExamplesProduceTheDocumentedOutput) {
  int example_count = 0;
  std::vector<std::filesystem::path> pages{"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator("docs"))
    pages.push_back(entry.path());
  for (const std::filesystem::path& page : pages) {
    const TemporaryWorkspace workspace;
    workspace.run_command(fmt::format("ln -s {} {} {} .", quote_checkout_path("models"),
                                      quote_checkout_path("scripts"),
                                      quote_checkout_path("reachflow")));
    const std::vector<std::string> parts =
        split_text(page.extension() == ".md" ? read_file(page) : "", "```");
    for (std::size_t i = 1; i < parts.size(); i += 2) {
      const std::size_t end = parts[i].find('\n');
      const std::string kind = parts[i].substr(0, end);
      const std::string block = parts[i].substr(end + 1);
      SCOPED_TRACE(page.string() + "\n" + block);
      if (kind == "console") expect_transcript(workspace, block);
      if (!kind.starts_with("model ")) continue;
      workspace.write_file(kind.substr(6), block);
      EXPECT_EQ(workspace.run_command("reachflow check " + kind.substr(6)).err, "");
      ++example_count;
    }
  }
  EXPECT_GE(example_count, 4);
}

}  // namespace
}  // namespace reachflow::testing
