#include "runtime/user/call.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "runtime/support/error.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::user {
namespace {

using untyped::Argument;

std::string describe(ValueType type, Argument::Kind kind) {
  constexpr const char* kinds[] = {"a scalar", "an array", "a const array"};
  return fmt::format("{} of {}", kinds[static_cast<int>(kind)], facts_of(type).name);
}

std::string describe(const Argument& given) { return describe(given.type, given.kind); }

template <class T>
T value_in(const Argument& given) {
  T value;
  std::memcpy(static_cast<void*>(&value), given.bytes.data(), sizeof(value));
  return value;
}

}  // namespace

Call::Call(const KernelOperation& operation, std::span<const Argument> arguments)
    : operation_(operation), declaration_(operation.declaration()), problem_{&operation} {
  const std::vector<Parameter>& parameters = declaration_.parameters;
  if (arguments.size() != parameters.size()) {
    std::vector<std::string> names(parameters.size());
    std::ranges::transform(parameters, names.begin(), &Parameter::name);
    fail(kiln_status_invalid_value, "{} takes {} arguments ({}), but got {}", declaration_.name, names.size(),
         fmt::join(names, ", "), arguments.size());
  }
  choose_types(arguments);
  values_ = operation.values_of(problem_);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    parameters[i].length ? take_array(parameters[i], arguments[i]) : take_scalar(parameters[i], arguments[i]);
    note_place(i, arguments[i]);
  }
  operation.set_buckets(values_, problem_);
  // There is always an array, so the struct has a pointer's alignment.
  packed_bytes_ = round_up(packed_bytes_, sizeof(void*));
  for (std::size_t i = 0; i < parameters.size(); ++i) check_length(parameters[i], arguments[i]);
}

void Call::refuse(kiln_status status, const Parameter& parameter, const std::string& actual,
                  const std::string& expected) const {
  fail(status, "{}: argument {}, {}, is {}, but must be {}", declaration_.name,
       &parameter - declaration_.parameters.data() + 1, parameter.name, actual, expected);
}

/// The first array of a variable's type chooses it, or if there is none the first scalar.
void Call::choose_types(std::span<const Argument> arguments) {
  for (std::size_t variable = 0; variable < declaration_.types.size(); ++variable) {
    const auto chooser =
        std::ranges::max_element(declaration_.parameters, {}, [&](const Parameter& parameter) {
          return std::pair(parameter.type_variable == variable, parameter.length.has_value());
        });
    const Argument& given = arguments.begin()[chooser - declaration_.parameters.begin()];
    const std::vector<ValueType>& choices = declaration_.types[variable].choices;
    const auto choice = std::ranges::find(choices, given.type);
    if (choice == choices.end())
      refuse(kiln_status_invalid_value, *chooser, describe(given),
             fmt::format("{} of {}", chooser->length ? "an array" : "a scalar",
                         fmt::join(operation_.traits()[variable].labels, " or ")));
    problem_.traits[variable] = choice - choices.begin();
  }
}

void Call::take_scalar(const Parameter& parameter, const Argument& given) {
  const ValueType type = declaration_.type_of(parameter, problem_);
  if (given.kind != Argument::Kind::scalar || (is_integer(type) && !is_integer(given.type)) ||
      (is_complex(given.type) && !is_complex(type)))
    refuse(kiln_status_invalid_value, parameter, describe(given), describe(type, Argument::Kind::scalar));
  const Number number =
      with_host_type(given.type, [&]<class T>(T /*zero*/) { return number_of(value_in<T>(given)); });
  const auto require = [&](bool holds, auto expected) {
    if (!holds) refuse(kiln_status_invalid_size, parameter, fmt::format("{:.0f}", number.real()), expected());
  };
  const auto require_within = [&](long double least, long double most) {
    require(number.real() >= least && number.real() <= most,
            [&] { return fmt::format("from {:.0f} to {:.0f}", least, most); });
  };
  if (parameter.size) {
    const Size& size = declaration_.sizes[*parameter.size];
    require_within(static_cast<long double>(size.least), static_cast<long double>(size.most));
    const auto value = number_as<std::int64_t>(number);
    require(value % size.multiple_of == 0, [&] { return fmt::format("a multiple of {}", size.multiple_of); });
    const std::size_t trait = declaration_.trait_of_size(*parameter.size);
    values_[trait] = value;
    problem_.traits[trait] = size.trait_for(value);
  } else if (is_integer(type)) {
    require_within(range_of(type).first, range_of(type).second);
  }
  if (!parameter.is_passed) return;
  with_host_type(type, [&]<class T>(T /*zero*/) {
    const T value = number_as<T>(number);
    pack(&value, sizeof(value), facts_of(type).alignment);
  });
}

void Call::take_array(const Parameter& parameter, const Argument& given) {
  const ValueType type = declaration_.type_of(parameter, problem_);
  const bool is_written = parameter.direction != Direction::in;
  if (given.type != type || given.kind == Argument::Kind::scalar ||
      (is_written && given.kind != Argument::Kind::array))
    refuse(kiln_status_invalid_value, parameter, describe(given),
           describe(type, Argument::Kind::array) + (is_written ? " that can be written" : ""));
  pack(given.bytes.data(), sizeof(void*), alignof(void*));
}

void Call::check_length(const Parameter& parameter, const Argument& given) const {
  const bool is_null = parameter.length && value_in<const void*>(given) == nullptr;
  if (!parameter.length || (given.length == SIZE_MAX && !is_null)) return;
  const std::int64_t length = (*parameter.length)(values_);
  if (std::cmp_less_equal(length, is_null ? 0 : given.length)) return;
  const bool is_buffer = given.length != SIZE_MAX;
  refuse(is_buffer ? kiln_status_invalid_size : kiln_status_invalid_pointer, parameter,
         is_buffer ? fmt::format("a buffer of {} elements", given.length) : "null",
         fmt::format("an array of {} = {} elements", parameter.length->text(), length));
}

void Call::pack(const void* bytes, std::size_t count, std::size_t alignment) {
  packed_bytes_ = (packed_bytes_ + alignment - 1) & ~(alignment - 1);
  std::memcpy(&packed_[packed_bytes_], bytes, count);
  packed_bytes_ += count;
}

/// Of the argument that was packed last.
void Call::note_place(std::size_t index, const Argument& given) {
  const Parameter& parameter = declaration_.parameters[index];
  if (index >= places_.size() || parameter.size || given.type != declaration_.type_of(parameter, problem_))
    return;
  const std::size_t bytes = parameter.length ? sizeof(void*) : facts_of(given.type).bytes;
  places_[index] = {static_cast<std::uint16_t>(packed_bytes_ - bytes), static_cast<std::uint16_t>(bytes)};
}

std::string Call::sizes_as_text() const {
  std::string text;
  for (std::size_t i = 0; i < declaration_.sizes.size(); ++i)
    text += fmt::format("{}{}={}", i == 0 ? "" : " ", declaration_.sizes[i].name,
                        values_[declaration_.trait_of_size(i)]);
  return text;
}

void Call::run(Executor& executor, const KernelOperation& operation, std::span<const Argument> arguments) {
  auto* last = executor.last_call<LastLaunch>();
  if (last && last->repeat(executor, operation, arguments)) return;
  Call call(operation, arguments);
  const Variant& variant = executor.variant(call.problem_, [&] { return call.sizes_as_text(); });
  const Resource& kernel = variant.kernels.front();
  const auto shape = call.launch(executor, operation.declaration().kernel, kernel, variant.selection.config);
  if (shape && arguments.size() <= LastLaunch::most_arguments)
    executor.keep_call(LastLaunch(operation, arguments, call.places_, call.packed(), kernel, *shape));
}

std::optional<LaunchShape> Call::launch(Executor& executor, const Entry& entry, const Resource& kernel,
                                        const Config& config) {
  const DeviceInfo& device = executor.device().info();
  KernelOperation::add_config(values_, device.architecture, config);
  values_[place::compute_units] = device.compute_units;
  const auto within = [&](const Expression& expression, std::int64_t most, const char* what) {
    const std::int64_t value = expression(values_);
    if (value < 0 || value > most)
      fail(kiln_status_invalid_size, "{}: '{}' is {} for {} and {}, but {} must be from 0 to {}",
           declaration_.name, expression.text(), value, sizes_as_text(), operation_.to_text(config), what,
           most);
    return static_cast<unsigned>(value);
  };
  const auto extent = [&](const std::vector<Expression>& lengths) {
    const auto along = [&](std::size_t axis, std::int64_t most) {
      return axis < lengths.size() ? within(lengths[axis], most, "that dimension") : 1;
    };
    return Extent{along(0, INT32_MAX), along(1, Extent::most_blocks_in_y),
                  along(2, Extent::most_blocks_in_y)};
  };
  const LaunchShape shape{
      extent(entry.grid), extent(entry.block),
      entry.shared_bytes ? within(*entry.shared_bytes, device.architecture.shared_bytes(), "shared memory")
                         : 0};
  if (std::min({shape.blocks.x, shape.blocks.y, shape.blocks.z}) == 0) return std::nullopt;
  executor.device().launch(kernel, shape, packed(), executor.stream());
  return shape;
}

}  // namespace kiln::user
