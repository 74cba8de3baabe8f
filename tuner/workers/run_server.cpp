// The runner's own process.
#include "runtime/api/boundary.hpp"
#include "tuner/measure/cold_timer.hpp"
#include "tuner/workers/messages.hpp"
#include "tuner/workers/runner.hpp"

namespace kiln::tuner {
namespace {

using nlohmann::json;

json as_json(const std::optional<Failure>& failure) { return failure ? json(*failure) : json(); }

class RunServer {
 public:
  RunServer(const Catalog& catalog, int ordinal)
      : catalog_(catalog), handle_(ordinal), executor_(executor_of(handle_.get())) {}

  json answer(const json& question) {
    const std::string action = question.at("do");
    if (action == "open") return open(question);
    select_variant(question);
    if (action == "check inputs") return as_json(workload_->check_inputs());
    if (action == "check") return as_json(workload_->verify(question.at("coverage")).failure);
    return timer_.value().time([this] { workload_->call(); });
  }

 private:
  json open(const json& question) {
    executor_.force(nullptr);
    variants_.clear();
    workload_.reset();
    workload_ = family_named(catalog_, question.at("operation")).create(handle_, question.at("request"));
    if (workload_->cost().flops == 0)
      fail(kiln_status_invalid_size, "{} computes nothing, so it cannot be tuned", workload_->label());
    if (!timer_) timer_.emplace(executor_);
    return {{"traits", workload_->problem().traits}, {"label", workload_->label()}};
  }

  void select_variant(const json& question) {
    const Config config = question.at("config");
    if (question.contains("unload")) variants_.clear();
    if (question.contains("code")) {
      Variant variant{
          {workload_->problem().operation, question.at("traits")}, {config, ConfigSource::given}, {}};
      for (const cache::Code code : question.at("code"))
        variant.kernels.push_back(executor_.device().load(code.bytes, code.entry));
      variants_.insert_or_assign(config, std::move(variant));
    }
    executor_.force(&variants_.at(config));
  }

  const Catalog& catalog_;
  Handle handle_;
  Executor& executor_;
  std::optional<ColdTimer> timer_;
  std::unique_ptr<Workload> workload_;
  std::map<Config, Variant> variants_;
};

}  // namespace

void serve_runs(const Catalog& catalog) {
  std::optional<RunServer> server;
  serve([&](const json& question) {
    if (!server) server.emplace(catalog, question.at("device"));
    return server->answer(question);
  });
}

}  // namespace kiln::tuner
