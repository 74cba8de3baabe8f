#include "tuner/tuner.hpp"

#include <list>

#include "cache/upkeep.hpp"
#include "runtime/engine/selection.hpp"
#include "runtime/support/error.hpp"
#include "tuner/edges.hpp"
#include "tuner/evidence.hpp"
#include "tuner/finals.hpp"
#include "tuner/interrupt.hpp"
#include "tuner/trials.hpp"

namespace kiln::tuner {
namespace {

constexpr std::size_t heat_places = 16;
/// However short the budget, or a winner that had met no rival would hide better ones from elsewhere.
constexpr std::size_t fewest_variants = 6;

/// What the finals and the edges cost, in single runs and in making the operands, and the most they may take.
constexpr double closing_runs = 900;
constexpr double closing_opens = 2;
constexpr double closing_share = 0.4;

}  // namespace

/// One problem, from the first measurement to the stored winner.
class Tuner::Job {
 public:
  Job(Tuner& tuner, const Task& task, const Runner::Opened& opened)
      : tuner_(tuner),
        runner_(tuner.runner_),
        task_(task),
        space_(task.problem.value_or(opened.problem), tuner.device_.architecture),
        subject_(subject_of(space_.problem(), tuner.device_)),
        trials_(space_, subject_, opened.label, tuner.cache_, tuner.pool_, runner_),
        default_(space_.default_config()),
        incumbent_(select_config(space_.problem(), tuner.device_, Caches(tuner.settings_)).config) {
    report_.status.input = opened.label;
    if (!tuner.options_.fresh) trials_.resume();
  }

  Report run(Clock::time_point start, Seconds budget, const std::function<void(const Status&)>& on_progress) {
    const Seconds opening = since(start);
    trials_.finish_compile(default_, trials_.start_compile(default_));
    runner_.check(default_, Runner::Scrutiny::outputs);
    Referee referee([this](const Config& config) { return runner_.time(config); }, default_,
                    tuner_.options_.seed);
    const Clock::time_point before_run = Clock::now();
    runner_.time(default_);
    const Seconds closing =
        std::min(closing_runs * since(before_run) + closing_opens * opening, closing_share * budget);

    const Clock::time_point search_start = Clock::now();
    const Clock::time_point deadline = after(budget - closing - since(start));
    trials_.forget_if_disturbed(referee.control_time());
    do {
      search(referee, deadline, on_progress);
    } while (trials_.times().empty());
    report_.search_time = since(search_start);

    const std::vector<Finalist> order = hold_finals(referee, after(closing / 2));
    store_winner(first_to_serve_bucket(order, closing / 8), order.back());
    return std::move(report_);
  }

 private:
  struct Pending {
    std::size_t candidate;
    CompilePool::Result code;
  };

  std::optional<double> time_of(const Config& config) const {
    const auto found = trials_.times().find(config);
    return found == trials_.times().end() ? std::nullopt : std::optional(found->second);
  }

  /// Ends early, with no times left, if those so far turn out to have been taken on a busy GPU.
  void search(Referee& referee, Clock::time_point deadline,
              const std::function<void(const Status&)>& on_progress) {
    const std::vector<Config> candidates = space_.configs();
    const Caches caches(tuner_.settings_);
    Status& status = report_.status;
    status = {.input = status.input, .space_size = candidates.size(), .resumed = trials_.known()};
    trials_.record(default_, referee.control_time());
    Search search(candidates, gather_evidence(space_.problem(), status.input, tuner_.device_, caches),
                  tuner_.options_.seed);
    std::list<Pending> pending;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      if (trials_.is_known(candidates[i])) {
        search.report(i, time_of(candidates[i]));
      } else if (candidates[i] == incumbent_) {
        pending.push_back({i, trials_.start_compile(incumbent_)});
      }
    }

    double leader_time = trials_.times().at(trials_.fastest(1).front());
    while (Clock::now() < deadline || trials_.known() < fewest_variants) {
      stop_if_interrupted();
      if (trials_.forget_if_disturbed(referee.control_time())) break;
      // A few more than the workers keep them busy; many more would be chosen before much is known.
      while (pending.size() < tuner_.pool_.workers() * 5 / 4 + 1) {
        const std::optional<std::size_t> next = search.propose();
        if (!next) break;
        if (!trials_.is_known(candidates[*next]) &&
            !std::ranges::contains(pending, *next, &Pending::candidate))
          pending.push_back({*next, trials_.start_compile(candidates[*next])});
      }
      if (pending.empty()) break;
      const auto ready = std::ranges::find_if(pending, [](const Pending& job) {
        return job.code.wait_for(Seconds(0)) == std::future_status::ready;
      });
      if (ready == pending.end()) {
        pending.front().code.wait_for(std::chrono::milliseconds(2));
      } else {
        const Config& config = candidates[ready->candidate];
        try_variant(config, std::move(ready->code), referee, leader_time);
        search.report(ready->candidate, time_of(config));
        pending.erase(ready);
        leader_time = std::min(leader_time, time_of(config).value_or(leader_time));
        ++status.tried;
      }
      status.gain = trials_.times().at(default_) / leader_time;
      on_progress(status);
    }
    tuner_.pool_.abandon_queue();
  }

  void try_variant(const Config& config, CompilePool::Result code, Referee& referee, double leader_time) {
    try {
      trials_.finish_compile(config, std::move(code));
      runner_.check(config, Runner::Scrutiny::ends_of_outputs);
      trials_.record(config, referee.screen(config, leader_time));
    } catch (const TrialFailed& failed) {
      // The control has run well many times, so if it fails now, this variant has damaged something.
      trials_.record(TrialFailed(config, failed.failure));
    }
  }

  /// Those of an earlier run have no code yet.
  void prepare(const std::vector<Config>& configs) {
    std::map<Config, CompilePool::Result> compiling;
    for (const Config& config : configs)
      if (!runner_.has(config) && !compiling.contains(config))
        compiling.emplace(config, trials_.start_compile(config));
    for (auto& [config, code] : compiling) {
      trials_.survives([&] {
        trials_.finish_compile(config, std::move(code));
        runner_.check(config, Runner::Scrutiny::ends_of_outputs);
      });
    }
  }

  std::vector<Finalist> hold_finals(Referee& referee, Clock::time_point deadline) {
    std::vector<Config> holders{default_};
    if (incumbent_ != default_) holders.push_back(incumbent_);
    // Slow variants leave time for only a small field.
    const double affordable = Seconds(deadline - Clock::now()).count() * 1e6 / referee.control_time() / 10;
    std::vector<Config> contenders =
        trials_.fastest(static_cast<std::size_t>(std::clamp<double>(affordable, 3, heat_places)));
    prepare(holders);
    prepare(contenders);

    std::vector<Finalist> finalists;
    std::vector<Finalist> order;
    const auto has_failed = [this](const Config& config) { return trials_.failures().contains(config); };
    do {
      std::erase_if(holders, has_failed);
      std::erase_if(contenders, has_failed);
    } while (!trials_.survives([&] {
      finalists = run_finals(referee, holders, contenders, deadline);
      order = order_of_preference(finalists, holders);
      for (const Finalist& finalist : order)
        if (finalist.config != default_) runner_.check(finalist.config, Runner::Scrutiny::outputs);
    }));
    for (const Finalist& finalist : finalists) trials_.record(finalist.config, finalist.estimate.time);
    return order;
  }

  const Finalist& first_to_serve_bucket(const std::vector<Finalist>& order, Seconds allowance) {
    std::vector<Config> field(order.size());
    std::ranges::transform(order, field.begin(), &Finalist::config);
    for (const Request& edge : task_.family->edges(space_.problem(), task_.request)) {
      if (field.size() == 1) break;
      std::ranges::move(try_edge(*task_.family, edge, field, runner_, trials_, allowance),
                        std::back_inserter(report_.edge_notes));
    }
    return *std::ranges::find(order, field.front(), &Finalist::config);
  }

  void store_winner(const Finalist& winner, const Finalist& fallback) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    report_.winner = {.subject = subject_,
                      .device_name = tuner_.device_.name,
                      .config = space_.operation().to_text(winner.config),
                      .input = report_.status.input,
                      .build = trials_.build_of(winner.config),
                      .time_us = winner.estimate.time,
                      .default_time_us = fallback.estimate.time,
                      .noise = winner.estimate.noise_against(fallback.estimate),
                      .tuned_at = std::chrono::duration_cast<std::chrono::microseconds>(now).count(),
                      .on_look_alike = task_.is_look_alike,
                      .request = task_.is_look_alike ? "" : request_as_text(task_.request)};
    tuner_.cache_.update([&](cache::Store& store) {
      store.put(report_.winner);
      if (const std::string file = space_.operation().file(); !file.empty())
        store.put(cache::KernelFile{subject_.operation, file});
      for (const cache::Code& code : runner_.code(winner.config)) store.put(code);
      cache::evict_code_beyond(store, tuner_.settings_.code_limit_bytes);
    });
    report_.status.gain = fallback.estimate.time / winner.estimate.time;
    for (const auto& [config, failure] : trials_.failures())
      report_.failures[space_.operation().to_text(config)] = failure;
  }

  Tuner& tuner_;
  Runner& runner_;
  const Task& task_;
  Space space_;
  cache::Subject subject_;
  Trials trials_;
  Config default_;
  /// What a call would use now: a winner of this problem or a near one, or the default.
  Config incumbent_;
  Report report_;
};

Tuner::Tuner(const Settings& settings, const DeviceInfo& device, const TunerOptions& options)
    : settings_(settings),
      device_(device),
      options_(options),
      cache_(settings),
      pool_(device.architecture, settings, options.compile_workers),
      runner_(device) {}

Report Tuner::tune(const Task& task, Seconds budget, const std::function<void(const Status&)>& on_progress) {
  const Clock::time_point start = Clock::now();
  runner_.forget_variants();
  const Runner::Opened opened = runner_.open(*task.family, task.request);
  try {
    return Job(*this, task, opened).run(start, budget, on_progress);
  } catch (const TrialFailed& failed) {
    pool_.abandon_queue();
    fail(kiln_status_internal_error, "the default config failed on {} ({}): {}", opened.label,
         failed.failure.outcome, failed.failure.reason);
  }
}

}  // namespace kiln::tuner
