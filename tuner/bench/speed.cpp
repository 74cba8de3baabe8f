// Calls beside the vendor's, and beside the floor.
#include <nlohmann/json.hpp>

#include "probes/arguments.hpp"
#include "runtime/support/process.hpp"
#include "tuner/bench/vendor.hpp"
#include "tuner/measure/statistics.hpp"

namespace kiln::bench {
namespace {

constexpr long long arithmetic_rounds = 4096;
/// Few enough that the driver's queue never fills, which would make a launch wait for the GPU.
constexpr int calls_per_batch = 100;
constexpr int batches = 301;

struct Machine {
  double launch_us;
  double bytes_per_us;
  double single_flops_per_us;
  double double_flops_per_us;
};

Machine measure_machine(Rig& rig) {
  Executor& executor = rig.executor();
  const std::vector<Resource> kernels = executor.load(
      {tuner::probe_source("empty", "Empty"), tuner::probe_source("arithmetic_f32", "Arithmetic<float>"),
       tuner::probe_source("arithmetic_f64", "Arithmetic<double>")});
  const LaunchShape shape = tuner::probe_shape(executor.device().info());
  const probe_kernels::ProbeArguments arguments{rig.timer().memory(), arithmetic_rounds};
  const std::vector<double> times =
      rig.time({[&] { executor.launch(kernels[0], {}, arguments); }, [&] { rig.timer().read_memory(); },
                [&] { executor.launch(kernels[1], shape, arguments); },
                [&] { executor.launch(kernels[2], shape, arguments); }});
  const double flops =
      2.0 * shape.blocks.x * shape.threads.x * probe_kernels::arithmetic_chains * arithmetic_rounds;
  return {times[0], static_cast<double>(rig.timer().memory_bytes()) / (times[1] - times[0]),
          flops / (times[2] - times[0]), flops / (times[3] - times[0])};
}

std::optional<double> floor_of(Rig& rig) {
  if (rig.timer().memory_bytes() == 0) return std::nullopt;
  static const Machine machine = measure_machine(rig);
  const tuner::Cost cost = rig.workload().cost();
  const double flops_per_us =
      cost.is_double_precision ? machine.double_flops_per_us : machine.single_flops_per_us;
  return machine.launch_us + std::max(cost.bytes / machine.bytes_per_us, cost.flops / flops_per_us);
}

}  // namespace

std::vector<Row> measure_against_vendor(const Case& subject, const Options& options) {
  if (!options.untuned) tune_case(subject.arguments(), options);
  Rig rig(subject, options);
  Row row = rig.checked_row(subject.name());
  row.kiln_analysis_us = rig.wall_time([&] { rig.workload().analyse(); });

  const std::vector<Peer> peers = vendor_peers(rig);
  std::vector<std::function<void()>> contestants{[&] { rig.workload().call(); }};
  std::vector<double> analysis_times;
  for (const Peer& peer : peers) {
    analysis_times.push_back(rig.wall_time(peer.analyse));
    rig.verify(peer.name, peer.call);
    contestants.push_back(peer.call);
  }
  const std::vector<double> times = rig.time(contestants);
  row.kiln_us = times[0];
  for (std::size_t i = 0; i < peers.size(); ++i) {
    if (row.peer_us && *row.peer_us <= times[i + 1]) continue;
    row.peer = peers[i].name;
    row.peer_us = times[i + 1];
    row.peer_analysis_us = analysis_times[i];
  }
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
