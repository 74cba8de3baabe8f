#include "tuner/workloads/user.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/api/boundary.hpp"
#include "runtime/support/rounding.hpp"
#include "runtime/user/call.hpp"
#include "tuner/usage_error.hpp"
#include "tuner/workloads/recorded_output.hpp"

namespace kiln::tuner {
namespace {

using untyped::Argument;
using user::Direction;
using user::KernelOperation;
using user::Parameter;
using user::Size;
using user::ValueType;

std::string flag_of(const Size& size) { return "size " + size.name; }

/// A request's problem, and its values for expressions.
struct Shape {
  Problem problem;
  user::Values values;
};

Shape shape_of(const KernelOperation& operation, const Request& request) {
  const user::Declaration& declaration = operation.declaration();
  Problem problem{&operation};
  const std::vector<std::string_view> types =
      declaration.types.empty() ? split("", ',') : split(request.at("type"), ',');
  for (std::size_t i = 0; i < declaration.types.size(); ++i) {
    const std::vector<std::string>& labels = operation.traits()[i].labels;
    // Those that are left out keep their first choice.
    const auto label = i < types.size() ? std::ranges::find(labels, types[i]) : labels.begin();
    if (label == labels.end() || types.size() > declaration.types.size())
      throw UsageError("--type is '{}', but must name up to {} types, with {} one of: {}", request.at("type"),
                       declaration.types.size(), declaration.types[i].name, fmt::join(labels, ", "));
    problem.traits[i] = label - labels.begin();
  }
  user::Values values = operation.values_of(problem);
  for (std::size_t i = 0; i < declaration.sizes.size(); ++i) {
    const Size& size = declaration.sizes[i];
    const std::int64_t value = values[declaration.trait_of_size(i)] =
        whole_number(request, flag_of(size), size.least, size.most);
    if (value % size.multiple_of != 0)
      throw UsageError("--{} is {}, but must be a multiple of {}", flag_of(size), value, size.multiple_of);
    problem.traits[declaration.trait_of_size(i)] = size.trait_for(value);
  }
  return {problem, values};
}

template <class T>
std::vector<T> filled(const Parameter& parameter, ValueType type, std::int64_t count, user::Values values,
                      Random& random) {
  const auto [least, most] = user::range_of(type);
  const auto held = [&, least = least, most = most](long double number) {
    if (number < least || number > most || (std::is_integral_v<T> && number != std::floor(number)))
      fail(kiln_status_invalid_value, "the fill of {} gives {}, which {} cannot hold", parameter.name, number,
           user::facts_of(type).name);
    return user::number_as<T>(number);
  };
  const auto* constant = std::get_if<double>(&parameter.fill);
  std::vector<T> elements(static_cast<std::size_t>(count), held(constant ? *constant : 0));
  if (const auto* expression = std::get_if<user::Expression>(&parameter.fill)) {
    for (T& element : elements) {
      values[user::place::element] = &element - elements.data();
      values[user::place::random] = random.below(std::int64_t{1} << 53);
      element = held(static_cast<long double>((*expression)(values)));
    }
  } else if (const auto* drawn = std::get_if<user::RandomFill>(&parameter.fill)) {
    const auto [from, to] =
        drawn->range.value_or(std::is_integral_v<T> ? std::pair(0.0, 100.0) : std::pair(-1.0, 1.0));
    const auto draw = [&, from = from, to = to] { return from + (to - from) * random.unit(); };
    for (T& element : elements) {
      if constexpr (std::is_integral_v<T>) {
        element = held(std::floor(draw()));
      } else {
        element = narrow<T>({draw(), is_complex<T> ? draw() : 0});
      }
    }
  }
  return elements;
}

class UserWorkload final : public Workload {
 public:
  UserWorkload(const Handle& handle, const KernelOperation& operation, const Shape& shape)
      : Workload(handle), executor_(executor_of(handle.get())), operation_(operation), shape_(shape) {
    for (const Parameter& parameter : declaration_.parameters)
      bytes_ += static_cast<double>(length_of(parameter)) *
                static_cast<double>(user::facts_of(type_of(parameter)).bytes) *
                (parameter.direction == Direction::inout ? 2 : 1);
    Arrays::check_room(bytes_, executor_.device().info());
    Random random(1);
    for (const Parameter& parameter : declaration_.parameters)
      arguments_.push_back(user::with_host_type(
          type_of(parameter), [&]<class T>(T /*zero*/) { return make_argument<T>(parameter, random); }));
    record_outputs();
  }

  Problem problem() const override { return shape_.problem; }
  /// Of the flops it is known only that there are some, unless the arrays are empty.
  Cost cost() const override { return {bytes_, std::min(bytes_, 1.0), element_types[0]}; }
  void call() override { user::Call::run(executor_, operation_, arguments_); }

  std::string label() const override {
    std::string text = declaration_.name;
    for (std::size_t i = 0; i < declaration_.sizes.size(); ++i)
      text += fmt::format(" {}={}", declaration_.sizes[i].name, shape_.values[declaration_.trait_of_size(i)]);
    return text;
  }

 protected:
  Verdict judge(const Arrays::Part& part, double slack) const override {
    return recorded_[part.output].judge(part, slack);
  }

 private:
  ValueType type_of(const Parameter& parameter) const {
    return declaration_.type_of(parameter, shape_.problem);
  }

  std::int64_t length_of(const Parameter& parameter) const {
    const std::int64_t length = parameter.length ? (*parameter.length)(shape_.values) : 0;
    if (length < 0) fail(kiln_status_invalid_size, "the length of {} is {}", parameter.name, length);
    return length;
  }

  template <class T>
  Argument make_argument(const Parameter& parameter, Random& random) {
    if (parameter.size) return shape_.values[declaration_.trait_of_size(*parameter.size)];
    const auto values = [&](std::int64_t count) {
      return filled<T>(parameter, type_of(parameter), count, shape_.values, random);
    };
    if (!parameter.length) return values(1).front();
    const std::int64_t length = length_of(parameter);
    const std::vector<T> initial = values(parameter.direction == Direction::out ? 0 : length);
    const std::span<const std::byte> bytes = std::as_bytes(std::span(initial));
    if (parameter.direction == Direction::in)
      return static_cast<const T*>(arrays_.add_input(parameter.name, bytes));
    return static_cast<T*>(
        arrays_.add_output(parameter.name, static_cast<std::size_t>(length) * sizeof(T), bytes));
  }

  void record_outputs() {
    const Architecture& architecture = executor_.device().info().architecture;
    const char* who = declaration_.reference ? "the reference" : "the default config";
    const Resource kernel =
        executor_
            .load(operation_.checking_kernels(problem(), architecture), operation_.command_scope(problem()))
            .front();
    arrays_.reset_outputs();
    user::Call(operation_, arguments_)
        .launch(executor_, operation_.checking_entry(), kernel,
                operation_.default_config(problem(), architecture));
    std::optional<Failure> failure = arrays_.fetch_outputs(Coverage::whole);
    if (!failure) failure = arrays_.check_inputs();
    if (failure) fail(kiln_status_invalid_value, "on {}, {} {}", label(), who, failure->reason);
    bool has_room = false;
    for (const Parameter& parameter : declaration_.parameters) {
      if (parameter.direction == Direction::in) continue;
      recorded_.emplace_back(parameter.name, type_of(parameter),
                             arrays_.output(recorded_.size()).front().bytes, declaration_.tolerance);
      if (recorded_.back().has_no_number())
        fail(
            kiln_status_invalid_value,
            R"(on {}, {} wrote nothing finite to {}, so no variant can be checked; a "fill" such as [0.1, 1] may help)",
            label(), who, parameter.name);
      has_room = has_room || length_of(parameter) > 0;
    }
    if (has_room && std::ranges::all_of(recorded_, &RecordedOutput::is_untouched))
      fail(kiln_status_invalid_value, "on {}, {} wrote nothing, so no variant can be checked", label(), who);
  }

  Executor& executor_;
  const KernelOperation& operation_;
  const user::Declaration& declaration_ = operation_.declaration();
  Shape shape_;
  double bytes_ = 0;
  std::vector<Argument> arguments_;
  std::vector<RecordedOutput> recorded_;
};

class UserFamily final : public WorkloadFamily {
 public:
  explicit UserFamily(const KernelOperation& operation) : operation_(operation) {}

  const Operation& operation() const override { return operation_; }

  std::vector<Flag> flags() const override {
    std::vector<Flag> all;
    if (!declaration_.types.empty()) all.push_back({"type", operation_.traits().front().labels.front(), ""});
    for (const Size& size : declaration_.sizes)
      all.push_back({flag_of(size), std::to_string(size.typical), ""});
    return all;
  }

  std::unique_ptr<Workload> create(const Handle& handle, const Request& request) const override {
    return std::make_unique<UserWorkload>(handle, operation_, shape_of(operation_, request));
  }

  std::vector<Problem> problems_of(const Request& request) const override {
    return {shape_of(operation_, request).problem};
  }

  Request look_alike(const Problem& problem, const Fields& sample) const override {
    return with_sizes(problem,
                      [&](const Size& size) { return noted(sample, size.name.c_str(), size.typical); });
  }

  std::vector<Request> edges(const Problem& problem, const Request& /*request*/) const override {
    return {with_sizes(problem, [](const Size& /*size*/) { return 0; }),
            with_sizes(problem, [](const Size& size) { return size.most; })};
  }

 private:
  /// Each is as close to the wanted one as the problem and the declaration allow.
  Request with_sizes(const Problem& problem, const std::function<std::int64_t(const Size&)>& wanted) const {
    Request request;
    for (std::size_t i = 0; i < declaration_.types.size(); ++i)
      request["type"] += (i == 0 ? "" : ",") + label_of(problem, i);
    for (std::size_t i = 0; i < declaration_.sizes.size(); ++i) {
      const Size& size = declaration_.sizes[i];
      const std::int64_t trait = problem[declaration_.trait_of_size(i)];
      const std::int64_t least = round_up(
          std::max(size.buckets ? size.buckets->smallest_in(trait) : trait, size.least), size.multiple_of);
      const std::int64_t at_most =
          std::min({wanted(size), trait, size.most}) / size.multiple_of * size.multiple_of;
      request[flag_of(size)] = std::to_string(std::max(least, at_most));
    }
    return request;
  }

  const KernelOperation& operation_;
  const user::Declaration& declaration_ = operation_.declaration();
};

}  // namespace

const WorkloadFamily& user_family(const std::filesystem::path& json_file) {
  // A command keeps to the files as it first read them.
  static std::map<std::filesystem::path, UserFamily> families;
  const std::filesystem::path file = std::filesystem::absolute(json_file);
  const auto known = families.find(file);
  return known != families.end() ? known->second
                                 : families.try_emplace(file, KernelOperation::load(json_file)).first->second;
}

}  // namespace kiln::tuner
