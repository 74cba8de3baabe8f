// The examples that no other test runs, and the manual's use of them.
#include <algorithm>

#include "tests/support/user_kernel.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return text;
}

/// Those in a language that has examples. A block of `sh` is commands to type.
std::vector<std::string> code_blocks_in(const std::string& page) {
  std::vector<std::string> blocks;
  for (const char* language : {"bash", "c", "cmake", "cpp", "json"}) {
    const std::string fence = fmt::format("```{}\n", language);
    for (std::size_t at = page.find(fence); at != std::string::npos; at = page.find(fence, at)) {
      at += fence.size();
      blocks.push_back(page.substr(at, page.find("```", at) - at));
    }
  }
  return blocks;
}

TEST(Manual, EachBlockOfCodeIsLinesOfOneExample) {
  std::vector<std::string> examples;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(example("")))
    if (file.is_regular_file()) examples.push_back(without_spaces(read_file(file)));
  std::vector<fs::path> pages(fs::directory_iterator(example("../docs")), {});
  pages.emplace_back(example("../README.md"));
  int blocks = 0;
  for (const fs::path& page : pages) {
    for (const std::string& block : code_blocks_in(read_file(page))) {
      const auto has_each_line = [&](const std::string& text) {
        return std::ranges::all_of(split(block, '\n'), [&](std::string_view line) {
          return text.contains(without_spaces(std::string(line)));
        });
      };
      EXPECT_TRUE(std::ranges::any_of(examples, has_each_line)) << page << ":\n" << block;
      ++blocks;
    }
  }
  EXPECT_GE(blocks, 10);
}

TEST(Examples, ReductionsRun) {
  EXPECT_EQ(execute({program("example-reductions-cpp")}).out, "5\n2\n1\n7\n17\n");
}

TEST(Examples, TheSlurmJobTunesWhatWasSeenAndMergesItsShards) {
  const fs::path folder = cache_file().parent_path();
  write_file(folder / "srun", R"(#!/bin/sh
for task in 0 1; do SLURM_PROCID=$task SLURM_NTASKS=2 SLURM_LOCALID=0 "$@" || exit; done
)");
  fs::permissions(folder / "srun", fs::perms::owner_all);
  for (const char* operation : {"dot", "asum"}) kiln_json({"run", operation, "--n", "100"});
  const Outcome job = execute(
      {"env", "-C", folder, "bash", example("tune.sbatch"), "--seen", "--budget", "1ms"},
      {"SLURM_JOB_ID=7", fmt::format("PATH={}:{}:{}", folder.string(), command_file().parent_path().string(),
                                     environment_variable("PATH").value())});
  ASSERT_EQ(job.status, 0) << job.err;
  EXPECT_EQ(json::parse(read_file(folder / "winners.json")).at("winners").size(), 2U);
}

}  // namespace
}  // namespace kiln::test
