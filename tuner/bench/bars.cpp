#include "tuner/bench/bars.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tuner/measure/statistics.hpp"

namespace kiln::bench {
namespace {

const char* verdict(bool is_met) { return is_met ? "met" : "MISSED"; }

double speed_up(const Row& row) { return row.peer_us.value_or(0) / row.kiln_us; }

struct Ratios {
  double mean;
  const Row& worst;
};

double geometric_mean(const std::vector<Row>& rows, double (*ratio)(const Row&)) {
  double logs = 0;
  for (const Row& row : rows) logs += std::log(ratio(row));
  return std::exp(logs / static_cast<double>(rows.size()));
}

Ratios ratios_of(const std::vector<Row>& rows) {
  return {geometric_mean(rows, speed_up), *std::ranges::min_element(rows, {}, speed_up)};
}

}  // namespace

std::string summarize_speed_up(const std::vector<Row>& rows) {
  if (!rows.front().peer_us) return "no vendor routine to compare with";
  const auto [mean, worst] = ratios_of(rows);
  const auto over_floor = [](const Row& row) { return row.kiln_us / row.floor_us.value_or(row.kiln_us); };
  return fmt::format("{:.2f}x the vendor, worst {:.2f}x on {}; {:.2f} times the floor", mean, speed_up(worst),
                     worst.name, geometric_mean(rows, over_floor));
}

Summary speed_up_with_bar(double least_mean, double least) {
  return [=](const std::vector<Row>& rows) {
    if (!rows.front().peer_us) return summarize_speed_up(rows);
    const auto [mean, worst] = ratios_of(rows);
    return fmt::format("{}; bar {}x, none under {}x: {}", summarize_speed_up(rows), least_mean, least,
                       verdict(mean >= least_mean && speed_up(worst) >= least));
  };
}

Summary of_rows_with_a_peer(const Summary& summary) {
  return [=](const std::vector<Row>& all) {
    std::vector<Row> rows = all;
    const std::size_t without = std::erase_if(rows, [](const Row& row) { return !row.peer_us; });
    if (rows.empty() || without == 0) return summary(all);
    return fmt::format("{}; {} of {} cases have no peer", summary(rows), without, all.size());
  };
}

Summary sddmm_with_bar(double least_mean) {
  return [=](const std::vector<Row>& rows) {
    const auto calls = [](const Row& row) { return row.kiln_analysis_us.value_or(0) / row.kiln_us; };
    const double most = calls(std::ranges::max(rows, {}, calls));
    return fmt::format("{}; preprocessing takes at most {:.1f} calls; bar 10: {}",
                       speed_up_with_bar(least_mean, 1)(rows), most, verdict(most <= 10));
  };
}

/// The rows are k 32, 33, 128 and 127 of each pattern.
std::string summarize_odd_k(const std::vector<Row>& rows) {
  std::pair<double, std::string> worst;
  double logs = 0;
  for (std::size_t i = 0; i < rows.size(); i += 2) {
    const double flops = i % 4 == 0 ? 33.0 / 32 : 127.0 / 128;
    const double ratio = rows[i + 1].kiln_us / flops / rows[i].kiln_us;
    worst = std::max(worst, {ratio, rows[i + 1].name});
    logs += std::log(ratio);
  }
  return fmt::format(
      "a flop takes {:.2f} times as long as at the aligned k, and at most {:.2f} on {}; bar 1.5: {}",
      std::exp(2 * logs / static_cast<double>(rows.size())), worst.first, worst.second,
      verdict(worst.first <= 1.5));
}

Summary share_of_floor_with_bar(double least) {
  return [=](const std::vector<Row>& rows) {
    if (!rows.front().floor_us) return std::string("no floor to compare with");
    const auto share = [](const Row& row) { return row.floor_us.value_or(0) / row.kiln_us; };
    const Row worst = std::ranges::min(rows, {}, share);
    return fmt::format("{}; at least {:.1f}% of the floor's speed, on {}; bar {:.0f}%: {}",
                       summarize_speed_up(rows), 100 * share(worst), worst.name, 100 * least,
                       verdict(share(worst) >= least));
  };
}

std::string summarize_solves(const std::vector<Row>& rows) {
  const auto per_level = [](const Row& row) { return row.us_per_level.value_or(0); };
  const auto [least, most] = std::ranges::minmax(rows, {}, per_level);
  std::string solves = fmt::format("{}; {:.2f} to {:.2f} us a level", speed_up_with_bar(4, 1.5)(rows),
                                   per_level(least), per_level(most));
  if (!rows.front().peer_us) return solves;
  const double analysis = geometric_mean(rows, [](const Row& row) {
    return row.peer_analysis_us.value_or(0) / row.kiln_analysis_us.value_or(1);
  });
  return fmt::format("{}; the analysis is {:.2f}x the vendor's; bar 1x: {}", solves, analysis,
                     verdict(analysis >= 1));
}

Summary overhead_with_bar(double most) {
  return [=](const std::vector<Row>& rows) {
    const auto overhead = [](const Row& row) { return row.kiln_us - row.peer_us.value_or(0); };
    const double worst = overhead(std::ranges::max(rows, {}, overhead));
    return fmt::format("at most {:.3f} us over a bare launch; bar {} us: {}", worst, most,
                       verdict(worst <= most));
  };
}

std::string summarize_start(const std::vector<Row>& rows) {
  double first = 0;
  double further = 0;
  for (const Row& row : rows) {
    double& worst = row.name.starts_with("first") ? first : further;
    worst = std::max(worst, row.kiln_us / 1e3);
  }
  return fmt::format(
      "a first call takes at most {:.2f} ms; bar 5 ms: {}. A further kernel {:.2f} ms; bar 0.5 ms: {}", first,
      verdict(first <= 5), further, verdict(further <= 0.5));
}

std::string summarize_cold_calls(const std::vector<Row>& rows) {
  std::vector<double> times(rows.size());
  std::ranges::transform(rows, times.begin(), [](const Row& row) { return row.kiln_us / 1e3; });
  const double middle = tuner::median(times);
  const Row worst = std::ranges::max(rows, {}, &Row::kiln_us);
  return fmt::format(
      "a median of {:.0f} ms; bar 250 ms under NVRTC: {}. At most {:.0f} ms, on {}; bar 2 s: {}", middle,
      verdict(middle <= 250), worst.kiln_us / 1e3, worst.name, verdict(worst.kiln_us <= 2e6));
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

}  // namespace kiln::bench
