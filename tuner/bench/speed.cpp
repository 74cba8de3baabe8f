// Calls beside the vendor's, and beside the floor.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "probes/arguments.hpp"
#include "runtime/support/process.hpp"
#include "tuner/bench/vendor.hpp"
#include "tuner/measure/statistics.hpp"

namespace kiln::bench {
namespace {

constexpr long long arithmetic_rounds = 1024;
/// Few enough that the driver's queue never fills, which would make a launch wait for the GPU.
constexpr int calls_per_batch = 100;
constexpr int fewest_batches = 7;
constexpr int most_batches = 301;
constexpr Seconds time_for_batches{0.3};

struct Machine {
  double launch_us;
  double bytes_per_us;
  double single_flops_per_us;
  // The better of ordinary and matrix instructions.
  double double_flops_per_us;
  double half_flops_per_us;
};

Machine measure_machine(Rig& rig) {
  Executor& executor = rig.executor();
  const DeviceInfo& device = executor.device().info();
  const probe_kernels::ProbeArguments arguments{rig.timer().memory(), arithmetic_rounds};
  const auto time = [&](const std::string& name, const std::string& type, const LaunchShape& shape) {
    const Resource kernel = executor.load({tuner::probe_source(name, type)}).front();
    return rig.time({[&] { executor.launch(kernel, shape, arguments); }}).front();
  };
  const double launch = time("empty", "Empty", {});
  const auto rate = [&](const std::string& probe, const std::string& type, int products) {
    const LaunchShape shape = tuner::probe_shape(device);
    return 2.0 * products * shape.blocks.x * shape.threads.x * probe_kernels::arithmetic_chains *
           arithmetic_rounds / (time(probe + "_" + type, fmt::format("{}<{}>", probe, type), shape) - launch);
  };
  // What a lane's share of a matrix instruction comes to.
  const auto matrix_rate = [&](const std::string& type, int depth) {
    return device.architecture.has_matrix_tile()
               ? rate("MatrixArithmetic", type, device.architecture.wave_size / 2 * depth)
               : 0;
  };
  const double single = rate("Arithmetic", "f32", 1);
  const double read = rig.time({[&] { rig.timer().read_memory(); }}).front();
  return {launch, static_cast<double>(rig.timer().memory_bytes()) / (read - launch), single,
          std::max(rate("Arithmetic", "f64", 1), matrix_rate("f64", 1)),
          std::max(single, matrix_rate("f16", 4))};
}

/// `best_us` is the time of the fastest contestant, which may read faster than the probe does.
std::optional<double> floor_of(Rig& rig, double best_us) {
  if (rig.timer().memory_bytes() == 0) return std::nullopt;
  static Machine machine = measure_machine(rig);
  const tuner::Cost cost = rig.workload().cost();
  if (cost.bytes >= static_cast<double>(rig.timer().memory_bytes()))
    machine.bytes_per_us = std::max(machine.bytes_per_us, cost.bytes / (best_us - machine.launch_us));
  const double narrow_rate = cost.type.is_16_bit() ? machine.half_flops_per_us : machine.single_flops_per_us;
  const double flops_per_us = cost.type.is_double_precision() ? machine.double_flops_per_us : narrow_rate;
  return machine.launch_us + std::max(cost.bytes / machine.bytes_per_us, cost.flops / flops_per_us);
}

/// kiln's time comes first. Returns the fastest peer, if there is one.
const Peer* note_times(Row& row, const std::vector<Peer>& peers, const std::vector<double>& times) {
  row.kiln_us = times[0];
  if (peers.empty()) return nullptr;
  for (std::size_t i = 0; i < peers.size(); ++i) row.peers_us[peers[i].name] = times[i + 1];
  const auto least = std::min_element(times.begin() + 1, times.end());
  const Peer& fastest = peers.begin()[least - times.begin() - 1];
  row.peer = fastest.name;
  row.peer_us = *least;
  return &fastest;
}

/// Its routines fault on complex numbers that are aligned only as their parts are.
bool suits_vendor(const Case& subject) {
  if (!subject.request.contains("align")) return true;
  const tuner::Request request =
      tuner::family_named(tuner::built_in_catalog(), subject.operation).completed(subject.request);
  return tuner::whole_number(request, "align", 2, 16) >= tuner::type_of(request).bytes;
}

/// For the stream, after each batch of calls.
enum class Wait { untimed, timed };

/// Warm, in interleaved batches.
std::vector<double> wall_times_per_call(const Rig& rig, const std::vector<std::function<void()>>& contestants,
                                        Wait wait) {
  std::vector<std::vector<double>> samples(contestants.size());
  const Clock::time_point deadline = after(time_for_batches);
  for (int batch = 0; batch < (Clock::now() < deadline ? most_batches : fewest_batches); ++batch) {
    for (std::size_t i = 0; i < contestants.size(); ++i) {
      const Clock::time_point start = Clock::now();
      for (int call = 0; call < calls_per_batch; ++call) contestants[i]();
      const Seconds enqueued = since(start);
      rig.executor().device().synchronize(rig.executor().stream());
      samples[i].push_back((wait == Wait::timed ? since(start) : enqueued).count() * 1e6 / calls_per_batch);
    }
  }
  std::vector<double> medians(samples.size());
  std::ranges::transform(samples, medians.begin(), tuner::median);
  return medians;
}

double analysis_time(const Rig& rig, const std::vector<Peer>& peers, const Peer& fastest) {
  std::vector<double> times;
  for (const Peer& peer : peers)
    if (peer.sets_analysis_bar) times.push_back(rig.wall_time(peer.analyse));
  return times.empty() ? rig.wall_time(fastest.analyse) : std::ranges::min(times);
}

}  // namespace

std::vector<Row> measure_against_vendor(const Case& subject, const Options& options) {
  if (!options.untuned && !options.as_tuned) tune_case(subject.arguments(), options);
  return measure_without_tuning(subject, options);
}

std::vector<Row> measure_without_tuning(const Case& subject, const Options& options) {
  Rig rig(subject, options);
  Row row = rig.checked_row(subject.name());
  row.kiln_analysis_us = rig.wall_time([&] { rig.workload().analyse(); });

  const std::vector<Peer> peers = suits_vendor(subject) ? vendor_peers(rig) : std::vector<Peer>();
  std::vector<std::function<void()>> contestants{[&] { rig.workload().call(); }};
  for (const Peer& peer : peers) {
    peer.analyse();
    rig.verify(peer.name, peer.call, tuner::Coverage::ends, peer.slack);
    contestants.push_back(peer.call);
  }
  const std::vector<double> times = rig.time(contestants);
  if (const Peer* fastest = note_times(row, peers, times)) {
    rig.verify(fastest->name, fastest->call, tuner::Coverage::whole, fastest->slack);
    row.peer_analysis_us = analysis_time(rig, peers, *fastest);
  }
  if (const std::int64_t levels = rig.workload().cost().levels; levels > 0)
    row.us_per_level = row.kiln_us / static_cast<double>(levels);
  row.floor_us = floor_of(rig, std::ranges::min(times));
  return {row};
}

std::vector<Row> measure_warm_call(const Case& subject, const Options& options) {
  const Rig rig(subject, options);
  Row row = rig.checked_row(subject.name());
  std::vector<std::function<void()>> contestants = bare_launches(rig);
  if (contestants.empty()) return {};
  for (const auto& launch : contestants) rig.verify("the bare launch", launch);
  contestants.emplace_back([&] { rig.workload().call(); });

  const std::vector<double> times = wall_times_per_call(rig, contestants, Wait::untimed);
  row.kiln_us = times.back();
  row.peer = "bare launch";
  row.peer_us = *std::min_element(times.begin(), times.end() - 1);
  return {row};
}

std::vector<Row> measure_latency(const Case& subject, const Options& options) {
  if (!options.untuned && !options.as_tuned) tune_case(subject.arguments(), options);
  const Rig rig(subject, options);
  Row row = rig.checked_row(subject.name());
  const std::vector<Peer> peers = vendor_peers(rig);
  std::vector<std::function<void()>> contestants{[&] { rig.workload().call(); }};
  for (const Peer& peer : peers) {
    rig.verify(peer.name, peer.call, tuner::Coverage::whole, peer.slack);
    contestants.push_back(peer.call);
  }
  note_times(row, peers, wall_times_per_call(rig, contestants, Wait::timed));
  return {row};
}

}  // namespace kiln::bench
