#include "tuner/bench/draws.hpp"

#include <cmath>
#include <numeric>

#include "tuner/random.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::bench {
namespace {

constexpr double smallest_bytes = 16;
/// Each row of a band waits for the one before, so a longer solve would take seconds.
constexpr double most_rows_of_a_chain = 20'000;

std::string count_text(double count) { return std::to_string(std::max(std::llround(count), 1LL)); }

class CaseDrawer {
 public:
  CaseDrawer(const tuner::WorkloadFamily& family, tuner::Random& random) : family_(family), random_(random) {}

  Case draw(double largest_bytes) {
    do draw_choices();
    while (!choices_agree());
    const double elements = spread(smallest_bytes, largest_bytes) / tuner::type_of(request_).bytes;
    const tuner::Request all = family_.completed(request_);
    if (all.contains("beta") && one_in(4)) request_["beta"] = "0.5";
    if (all.contains("k")) {
      draw_dot_products(elements);
    } else if (all.contains("block")) {
      draw_blocks(elements, all.contains("fill"));
    } else {
      draw_vectors(elements);
    }
    return {family_.name(), request_};
  }

 private:
  bool one_in(std::int64_t count) { return random_.below(count) == 0; }
  double spread(double least, double most) {
    return least * std::pow(std::max(most / least, 1.0), random_.unit());
  }
  double count_up_to(double most) { return std::floor(spread(1, most + 1)); }

  /// Most calls are plain in most ways, so a flag other than the type is drawn only half the time.
  void draw_choices() {
    request_.clear();
    for (const tuner::Flag& flag : family_.flags()) {
      // Events cannot time a call that waits for its result.
      if (flag.choices.empty() || flag.name == "result") continue;
      if (flag.name == "type" || flag.name == "interface" || one_in(2))
        request_[flag.name] = flag.choices.begin()[random_.below(std::ssize(flag.choices))];
    }
  }

  bool choices_agree() const {
    tuner::Request small = family_.completed(request_);
    if (small.contains("matrix")) small["matrix"] = "stencil7:1";
    try {
      family_.problems_of(small);
    } catch (const tuner::UsageError&) {
      return false;
    }
    return true;
  }

  void draw_vectors(double elements) {
    const double increment = one_in(4) ? std::min(1 + count_up_to(8), std::ceil(elements)) : 1;
    const double batch = one_in(2) ? count_up_to(elements / increment) : 1;
    request_.insert({{"increment", count_text(increment)},
                     {"batch", count_text(batch)},
                     {"n", count_text(elements / increment / batch)}});
  }

  void draw_dot_products(double elements) {
    const double k = count_up_to(std::min(1024.0, std::sqrt(elements)));
    const double batch = one_in(8) ? count_up_to(std::min(8.0, elements / k)) : 1;
    request_.insert({{"k", count_text(k)}, {"batch", count_text(batch)}});
    // An entry's indices take about as much room as two values.
    draw_pattern(elements / batch, 2 * k, 3, INFINITY);
  }

  void draw_blocks(double elements, bool is_solve) {
    const double block = count_up_to(std::min(64.0, std::cbrt(elements)));
    const double n = count_up_to(std::min(is_solve ? 64.0 : 512.0, std::sqrt(elements / block)));
    request_.insert({{"block", count_text(block)}, {"n", count_text(n)}});
    draw_pattern(elements, 2 * block * n, block * block + 2, is_solve ? most_rows_of_a_chain : INFINITY);
  }

  /// A pattern whose rows and entries come to about `elements`.
  void draw_pattern(double elements, double per_row, double per_entry, double most_banded_rows) {
    const auto rows_at = [&](double length) {
      return std::max(elements / (per_row + length * per_entry), 1.0);
    };
    // ELL would pad every row to the longest of a skewed pattern.
    const bool can_be_skewed = !request_.contains("format") || request_.at("format") != "ell";
    const std::int64_t kind = random_.below(can_be_skewed ? 4 : 3);
    if (kind == 0) {
      const int points = one_in(2) ? 7 : 27;
      request_["matrix"] =
          fmt::format("stencil{}:{}", points, count_text(std::floor(std::cbrt(rows_at(points)))));
      return;
    }
    const double length = count_up_to(std::min(200.0, std::sqrt(elements / per_entry)));
    const double rows = kind == 1 ? std::min(rows_at(length), most_banded_rows) : rows_at(length);
    constexpr const char* generators[] = {"banded", "uniform", "powerlaw"};
    request_["matrix"] =
        fmt::format("{}:{}:{}", generators[kind - 1], count_text(rows), count_text(std::min(length, rows)));
  }

  const tuner::WorkloadFamily& family_;
  tuner::Random& random_;
  tuner::Request request_;
};

}  // namespace

std::vector<Case> drawn_cases(const std::vector<std::string>& operations, const Draw& draw) {
  // Each operation has a sequence of its own.
  tuner::Random random(std::accumulate(
      operations.front().begin(), operations.front().end(), draw.seed,
      [](std::uint64_t seed, char letter) { return seed * 131 + static_cast<std::uint64_t>(letter); }));
  std::vector<Case> cases(draw.count);
  for (std::size_t i = 0; i < cases.size(); ++i)
    cases[i] =
        CaseDrawer(tuner::family_named(tuner::built_in_catalog(), operations[i % operations.size()]), random)
            .draw(draw.largest_bytes);
  return cases;
}

}  // namespace kiln::bench
