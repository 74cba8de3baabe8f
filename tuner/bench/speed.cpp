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
constexpr int batches = 301;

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

std::optional<double> floor_of(Rig& rig) {
  if (rig.timer().memory_bytes() == 0) return std::nullopt;
  static const Machine machine = measure_machine(rig);
  const tuner::Cost cost = rig.workload().cost();
  const double narrow_rate = cost.type.is_16_bit() ? machine.half_flops_per_us : machine.single_flops_per_us;
  const double flops_per_us = cost.type.is_double_precision() ? machine.double_flops_per_us : narrow_rate;
  return machine.launch_us + std::max(cost.bytes / machine.bytes_per_us, cost.flops / flops_per_us);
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
  Rig rig(subject, options);
  Row row = rig.checked_row(subject.name());
  row.kiln_analysis_us = rig.wall_time([&] { rig.workload().analyse(); });

  const std::vector<Peer> peers = vendor_peers(rig);
  std::vector<std::function<void()>> contestants{[&] { rig.workload().call(); }};
  for (const Peer& peer : peers) {
    peer.analyse();
    rig.verify(peer.name, peer.call, tuner::Coverage::ends);
    contestants.push_back(peer.call);
  }
  const std::vector<double> times = rig.time(contestants);
  row.kiln_us = times[0];
  for (std::size_t i = 0; i < peers.size(); ++i) row.peers_us[peers[i].name] = times[i + 1];
  if (!peers.empty()) {
    const auto fastest =
        static_cast<std::size_t>(std::min_element(times.begin() + 1, times.end()) - times.begin() - 1);
    rig.verify(peers[fastest].name, peers[fastest].call);
    row.peer = peers[fastest].name;
    row.peer_us = times[fastest + 1];
    row.peer_analysis_us = analysis_time(rig, peers, peers[fastest]);
  }
  if (const std::int64_t levels = rig.workload().cost().levels; levels > 0)
    row.us_per_level = row.kiln_us / static_cast<double>(levels);
  row.floor_us = floor_of(rig);
  return {row};
}

std::vector<Row> measure_warm_call(const Case& subject, const Options& options) {
  const Rig rig(subject, options);
  Row row = rig.checked_row(subject.name());
  std::vector<std::function<void()>> contestants = bare_launches(rig);
  if (contestants.empty()) return {};
  for (const auto& launch : contestants) rig.verify("the bare launch", launch);
  contestants.emplace_back([&] { rig.workload().call(); });

  std::vector<std::vector<double>> samples(contestants.size());
  for (int batch = 0; batch < batches; ++batch) {
    for (std::size_t i = 0; i < contestants.size(); ++i) {
      const Clock::time_point start = Clock::now();
      for (int call = 0; call < calls_per_batch; ++call) contestants[i]();
      samples[i].push_back(since(start).count() * 1e6 / calls_per_batch);
      rig.executor().device().synchronize(rig.executor().stream());
    }
  }
  row.kiln_us = tuner::median(samples.back());
  samples.pop_back();
  row.peer = "bare launch";
  row.peer_us = tuner::median(std::ranges::min(samples, {}, tuner::median));
  return {row};
}

}  // namespace kiln::bench
