// The cases and their bars.
#include <fmt/format.h>

#include <cmath>

#include "tuner/bench/bench.hpp"

namespace kiln::bench {
namespace {

using Names = std::vector<std::string>;

const char* verdict(bool is_met) { return is_met ? "met" : "MISSED"; }

double speed_up(const Row& row) { return row.peer_us.value_or(0) / row.kiln_us; }

struct Ratios {
  double mean;
  const Row& worst;
};

Ratios ratios_of(const std::vector<Row>& rows) {
  double logs = 0;
  for (const Row& row : rows) logs += std::log(speed_up(row));
  return {std::exp(logs / static_cast<double>(rows.size())), *std::ranges::min_element(rows, {}, speed_up)};
}

std::string summarize_speed_up(const std::vector<Row>& rows) {
  if (!rows.front().peer_us) return "no vendor routine to compare with";
  const auto [mean, worst] = ratios_of(rows);
  return fmt::format("{:.2f}x the vendor, worst {:.2f}x on {}", mean, speed_up(worst), worst.name);
}

std::string summarize_sddmm(const std::vector<Row>& rows) {
  if (!rows.front().peer_us) return summarize_speed_up(rows);
  const auto [mean, worst] = ratios_of(rows);
  return fmt::format("{}; bar 3x, none under 1x: {}", summarize_speed_up(rows),
                     verdict(mean >= 3 && speed_up(worst) >= 1));
}

std::string summarize_warm_call(const std::vector<Row>& rows) {
  const auto overhead = [](const Row& row) { return row.kiln_us - row.peer_us.value_or(0); };
  const double worst = overhead(std::ranges::max(rows, {}, overhead));
  return fmt::format("at most {:.3f} us over a bare launch; bar 0.3 us: {}", worst, verdict(worst <= 0.3));
}

std::string summarize_rate(const std::vector<Row>& rows) {
  const double rate = 1e6 / std::ranges::max(rows, {}, &Row::kiln_us).kiln_us;
  return fmt::format("at least {:.1f} variants a second; bar 25 on 16 cores: {}", rate, verdict(rate >= 25));
}

std::string summarize_repeatability(const std::vector<Row>& rows) {
  double spread = 0;
  for (std::size_t i = 0; i < rows.size(); i += 2) {
    const auto [fast, slow] = std::minmax(rows[i].kiln_us, rows[i + 1].kiln_us);
    spread = std::max(spread, slow / fast - 1);
  }
  const auto [mean, worst] = ratios_of(rows);
  return fmt::format(
      "two tunings differ by at most {:.1f}%; they gain {:.2f}x on the default, at least {:.3f}x; "
      "bar 3%, none slower: {}",
      100 * spread, mean, speed_up(worst), verdict(spread <= 0.03 && speed_up(worst) >= 1));
}

std::string summarize_look_alike(const std::vector<Row>& rows) {
  const double loss = 1 / speed_up(ratios_of(rows).worst) - 1;
  return fmt::format("a --seen winner takes at most {:+.1f}%; bar 10%: {}", 100 * loss, verdict(loss <= 0.1));
}

std::vector<Case> sddmm_cases(const std::filesystem::path& data, const Names& matrices, const Names& types,
                              const Names& ks) {
  std::vector<Case> cases;
  for (const std::string& matrix : matrices) {
    const bool is_generator = matrix.find(':') != std::string::npos;
    const std::string source = is_generator ? matrix : (data / "matrices" / (matrix + ".mtx.gz")).string();
    for (const std::string& type : types)
      for (const std::string& k : ks)
        cases.push_back({"sddmm", {{"matrix", source}, {"type", type}, {"k", k}}});
  }
  return cases;
}

std::vector<Case> operator+(std::vector<Case> cases, const std::vector<Case>& more) {
  cases.insert(cases.end(), more.begin(), more.end());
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
  std::string text;
  for (const auto& [flag, value] : request) {
    const std::string file = std::filesystem::path(value).filename();
    text = flag == "matrix" ? file.substr(0, file.find(".mtx")) + text
                            : fmt::format("{} {}={}", text, flag, value);
  }
  return text;
}

std::vector<std::string> Case::arguments() const {
  std::vector<std::string> arguments{operation};
  for (const auto& [flag, value] : request) arguments.push_back(fmt::format("--{}={}", flag, value));
  return arguments;
}

Group single_case_group(const Case& subject) {
  return {subject.operation, {subject}, measure_against_vendor, summarize_speed_up};
}

std::vector<Group> standard_groups(const std::filesystem::path& data) {
  const Names random{"uniform:100000:40", "powerlaw:170000:15"};
  const Names graphs{"pubmed", "ca-CondMat", "email-Enron"};
  const Names regular{"bcsstk16", "dlmc-embed"};
  const Names ks{"4", "32", "100", "256"};
  const auto f32 = [&](const Names& matrices, const Names& lengths) {
    return sddmm_cases(data, matrices, {"f32"}, lengths);
  };
  return {
      {"sddmm",
       f32(random, ks) + f32({"stencil27:56"}, ks) + f32(graphs, ks) + f32(regular, ks) +
           sddmm_cases(data, random, {"f64", "c32"}, {"64"}),
       measure_against_vendor, summarize_sddmm},
      {"sddmm.graphs", f32(graphs, {"32", "128"}), measure_against_vendor, summarize_sddmm},
      {"engine.warm",
       through_both_interfaces(f32({"uniform:64:4"}, {"32"}) +
                               sddmm_cases(data, {"stencil7:4"}, {"c64"}, {"5"})),
       measure_warm_call, summarize_warm_call},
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
