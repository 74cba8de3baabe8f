// The cases of each group.
#include <fmt/ranges.h>

#include <cmath>

#include "tuner/bench/bars.hpp"
#include "tuner/bench/draws.hpp"

namespace kiln::bench {
namespace {

using Names = std::vector<std::string>;

std::string source_of(const std::filesystem::path& data, const std::string& matrix) {
  const bool is_generator = matrix.contains(':');
  return is_generator ? matrix : (data / "matrices" / (matrix + ".mtx.gz")).string();
}

std::vector<Case> sddmm_cases(const std::filesystem::path& data, const Names& matrices, const Names& types,
                              const Names& ks) {
  std::vector<Case> cases;
  for (const std::string& matrix : matrices)
    for (const std::string& type : types)
      for (const std::string& k : ks)
        cases.push_back({"sddmm", {{"matrix", source_of(data, matrix)}, {"type", type}, {"k", k}}});
  return cases;
}

std::vector<Case> bsrmm_cases(const std::filesystem::path& data, const Names& ns) {
  constexpr double stencil_values = 24e6;
  std::vector<Case> cases;
  const auto add = [&](const std::string& matrix, const char* type, int block) {
    for (const std::string& n : ns)
      cases.push_back({"bsrmm",
                       {{"matrix", source_of(data, matrix)},
                        {"type", type},
                        {"block", std::to_string(block)},
                        {"n", n}}});
  };
  const auto add_stencil = [&](const char* type, int block) {
    // A side of G has (3G - 2)^3 blocks.
    add(fmt::format("stencil27:{}", std::lround((std::cbrt(stencil_values / (block * block)) + 2) / 3)), type,
        block);
  };
  for (const int block : {2, 3, 4, 8, 16, 32}) add_stencil("f32", block);
  for (const int block : {3, 5, 8, 24}) add_stencil("f64", block);
  add_stencil("c64", 4);
  for (const char* matrix : {"bcsstk16", "bcsstk13", "sherman5", "ca-CondMat"}) add(matrix, "f64", 3);
  return cases;
}

/// 8192 x 8192, with a tenth of the blocks.
std::vector<Case> half_bsrmm_cases() {
  std::vector<Case> cases;
  for (const int block : {16, 32, 64})
    cases.push_back({"bsrmm",
                     {{"matrix", fmt::format("uniform:{}:{}", 8192 / block, std::lround(819.2 / block))},
                      {"type", "f16"},
                      {"block", std::to_string(block)},
                      {"n", "1024"},
                      {"b-order", "row"},
                      {"c-order", "row"}}});
  return cases;
}

std::vector<Case> bsrsm_cases(const std::filesystem::path& data) {
  std::vector<Case> cases;
  const auto add = [&](const std::string& matrix, const char* block, tuner::Request request = {}) {
    request.insert({{"matrix", source_of(data, matrix)}, {"type", "f64"}, {"block", block}});
    for (const char* n : {"1", "8", "32"}) {
      request["n"] = n;
      cases.push_back({"bsrsm", request});
    }
  };
  for (const auto& [side, block] : {std::pair{64, "3"}, {48, "4"}, {32, "8"}, {20, "16"}, {14, "32"}})
    add(fmt::format("stencil7:{}", side), block);
  for (const char* matrix : {"bcsstk16", "bcsstk13", "sherman5", "ca-CondMat"}) add(matrix, "3");
  for (const auto& [flag, value] : {std::pair{"fill", "upper"}, {"transpose", "yes"}, {"type", "f32"}})
    add("stencil7:32", "5", {{flag, value}});
  return cases;
}

std::vector<Case> latency_cases() {
  std::vector<Case> cases;
  for (const char* operation : {"dot", "asum", "nrm2", "iamax"})
    for (const char* type : {"f32", "f64"})
      for (const char* n : {"1000", "65536", "1000000"})
        for (const char* result : {"host", "device"})
          cases.push_back({operation, {{"type", type}, {"n", n}, {"result", result}}});
  return cases;
}

/// Vectors of 1 GiB.
std::vector<Case> large_reduction_cases() {
  std::vector<Case> cases;
  for (const char* operation : {"dot", "asum", "nrm2", "iamax", "iamin"})
    for (const auto& [type, bytes] : {std::pair{"f32", 4}, {"f64", 8}, {"c32", 8}})
      cases.push_back({operation, {{"type", type}, {"n", std::to_string((1 << 30) / bytes)}}});
  return cases;
}

std::vector<Case> batched_reduction_cases() {
  std::vector<Case> cases;
  for (const char* operation : {"dot", "asum", "nrm2", "iamax"}) {
    for (const int n : {3, 16, 100, 1024, 65536, 1 << 23}) {
      tuner::Request request{{"n", std::to_string(n)}, {"batch", std::to_string((1 << 26) / n)}};
      cases.push_back({operation, request});
      request["vectors"] = "pointers";
      if (n >= 100) cases.push_back({operation, request});
    }
  }
  return cases;
}

std::vector<Case> example_cases(const std::filesystem::path& folder, const char* rows, const char* columns) {
  std::vector<Case> cases;
  for (const char* file : {"transpose.json", "stencil.json"})
    for (const char* type : {"f32", "f64"})
      cases.push_back({folder / file, {{"type", type}, {"size rows", rows}, {"size columns", columns}}});
  return cases;
}

template <class T>
std::vector<T> operator+(std::vector<T> items, const std::vector<T>& more) {
  items.append_range(more);
  return items;
}

std::vector<Case> with(const tuner::Request& flags, std::vector<Case> cases) {
  for (Case& subject : cases) subject.request.insert(flags.begin(), flags.end());
  return cases;
}

std::vector<Case> through_both_interfaces(const std::vector<Case>& cases) {
  std::vector<Case> both;
  for (const Case& subject : cases)
    for (const char* interface : {"c", "c++"}) both.emplace_back(subject).request["interface"] = interface;
  return both;
}

}  // namespace

std::string Case::name() const {
  std::string text = request.contains("matrix") ? "" : std::filesystem::path(operation).stem();
  for (const auto& [flag, value] : request) {
    const std::string file = std::filesystem::path(value).filename();
    text = flag == "matrix" ? file.substr(0, file.find(".mtx")) + text
                            : fmt::format("{} {}={}", text, flag, value);
  }
  return text;
}

std::vector<std::string> Case::arguments() const {
  std::vector<std::string> arguments{operation};
  for (const auto& [flag, value] : request) {
    // A flag of two words is a size's.
    const std::vector<std::string_view> words = split(flag, ' ');
    arguments.push_back(fmt::format("--{}={}", fmt::join(words, "="), value));
  }
  return arguments;
}

Group single_case_group(const Case& subject) {
  return {subject.operation, {subject}, measure_against_vendor, summarize_speed_up};
}

std::vector<Group> standard_groups(const std::filesystem::path& data, const std::filesystem::path& examples,
                                   const Draw& draw) {
  const Names random{"uniform:100000:40", "powerlaw:170000:15"};
  const Names graphs{"pubmed", "ca-CondMat", "email-Enron"};
  const Names regular{"bcsstk16", "dlmc-embed"};
  const Names all = random + Names{"stencil27:56"} + graphs + regular;
  const auto f32 = [&](const Names& matrices, const Names& lengths) {
    return sddmm_cases(data, matrices, {"f32"}, lengths);
  };
  const std::vector<Case> fresh[] = {drawn_cases({"sddmm"}, draw), drawn_cases({"bsrmm"}, draw),
                                     drawn_cases({"bsrsm"}, draw),
                                     drawn_cases({"dot", "asum", "nrm2", "iamax", "dotc", "iamin"}, draw)};
  return {
      {"sddmm",
       f32(all, {"4", "32", "100", "256"}) + sddmm_cases(data, random, {"f64", "c32"}, {"64"}) +
           with({{"format", "csr"}}, f32(all, {"64"})),
       measure_against_vendor, sddmm_with_bar(3)},
      {"sddmm.strided", with({{"a-order", "column"}, {"b-order", "row"}}, f32(all, {"32", "128"})),
       measure_against_vendor, sddmm_with_bar(2)},
      {"sddmm.half", sddmm_cases(data, all + Names{"dlmc-ffn"}, {"f16"}, {"64", "256"}),
       measure_against_vendor, sddmm_with_bar(3)},
      {"sddmm.unprepared",
       with({{"preprocess", "no"}}, f32(all, {"32", "256"}) + sddmm_cases(data, all, {"f16"}, {"256"})),
       measure_against_vendor, speed_up_with_bar(1, 1)},
      {"sddmm.odd", f32(all, {"32", "33", "128", "127"}), measure_against_vendor, summarize_odd_k},
      {"sddmm.graphs", f32(graphs, {"32", "128"}), measure_against_vendor, speed_up_with_bar(3, 1)},
      {"bsrmm", bsrmm_cases(data, {"4", "32", "128"}), measure_against_vendor, speed_up_with_bar(3, 1.2)},
      {"bsrmm.vector", bsrmm_cases(data, {"1"}), measure_against_vendor, speed_up_with_bar(1.3, 1)},
      {"bsrmm.half", half_bsrmm_cases(), measure_against_vendor, speed_up_with_bar(1.5, 0.9)},
      {"bsrsm", bsrsm_cases(data), measure_against_vendor, summarize_solves},
      {"reduce.latency", latency_cases(), measure_latency, speed_up_with_bar(2.3, 1)},
      {"reduce.large", large_reduction_cases(), measure_against_vendor, share_of_floor_with_bar(0.95)},
      {"reduce.batched", batched_reduction_cases(), measure_against_vendor, share_of_floor_with_bar(0.85)},
      {"fresh.sddmm", fresh[0], measure_without_tuning, of_rows_with_a_peer(speed_up_with_bar(2, 0.9))},
      {"fresh.bsrmm", fresh[1], measure_without_tuning, of_rows_with_a_peer(speed_up_with_bar(2, 0.9))},
      {"fresh.bsrsm", fresh[2], measure_without_tuning, of_rows_with_a_peer(speed_up_with_bar(2, 0.9))},
      {"fresh.reduce", fresh[3], measure_without_tuning, of_rows_with_a_peer(speed_up_with_bar(0.9, 0.9))},
      {"engine.cold", fresh[0] + fresh[1] + fresh[2] + fresh[3], measure_cold_call, summarize_cold_calls},
      {"engine.warm",
       through_both_interfaces(f32({"uniform:64:4"}, {"32"}) +
                               sddmm_cases(data, {"stencil7:4"}, {"c64"}, {"5"}) +
                               std::vector<Case>{{"bsrmm", {{"matrix", "stencil7:4"}, {"n", "4"}}}}),
       measure_warm_call, overhead_with_bar(0.3)},
      {"examples", example_cases(examples, "8192", "8192") + example_cases(examples, "12000", "7001"),
       measure_against_vendor, share_of_floor_with_bar(0.9)},
      {"examples.warm", example_cases(examples, "32", "32"), measure_warm_call, overhead_with_bar(0.5)},
      {"engine.start",
       {{"", {{"winners", "0"}}}, {"", {{"winners", "100000"}}}},
       measure_start,
       summarize_start},
      {"tuner.rate", f32({"email-Enron"}, {"128"}) + f32({"powerlaw:170000:15"}, {"32"}), measure_tuning_rate,
       summarize_rate},
      {"tuner.repeat",
       f32(graphs, {"32", "128"}) + f32(regular, {"100"}) +
           sddmm_cases(data, {"bayer10"}, {"f64", "c32"}, {"64"}),
       measure_repeatability, summarize_repeatability},
      {"tuner.seen", f32(graphs, {"128"}) + f32(regular, {"32"}), measure_look_alike, summarize_look_alike},
  };
}

}  // namespace kiln::bench
