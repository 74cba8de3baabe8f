#include "tuner/workloads/arrays.hpp"

#include <algorithm>

#include "cache/digest.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/host.hpp"

namespace kiln::tuner {
namespace {

constexpr std::size_t guard_bytes = 16 << 10;
constexpr std::size_t end_bytes = 4 << 20;

std::string digest_of(std::span<const std::byte> bytes) {
  return cache::digest({std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size())});
}

bool is_poison(std::span<const std::byte> bytes) {
  return std::ranges::count(bytes, std::byte{Arrays::poison}) == std::ssize(bytes);
}

}  // namespace

void Arrays::check_room(double bytes, const DeviceInfo& device) {
  // The host holds a second copy while it checks them, and on the emulator a third.
  const auto room = static_cast<double>(std::min(device.memory_bytes, host_memory_bytes() / 3));
  if (bytes > room)
    fail(kiln_status_memory_error,
         "the operands are too large: they need {:.3g} GB, and there is room for {:.3g} GB", bytes / 1e9,
         room / 1e9);
}

Arrays::Array Arrays::allocate(const std::string& name, std::size_t bytes, std::size_t offset) {
  const std::size_t start = guard_bytes + offset;
  Array array{name, executor_.device().allocate_owned(start + bytes + guard_bytes), start, bytes};
  executor_.device().fill(array.memory.get(), poison, start + bytes + guard_bytes, executor_.stream());
  return array;
}

const void* Arrays::add_input(const std::string& name, std::span<const std::byte> values,
                              std::size_t offset) {
  const Input& input = inputs_.emplace_back(Input{allocate(name, values.size(), offset), digest_of(values)});
  executor_.device().copy_and_wait(input.data(), values.data(), values.size(), executor_.stream());
  return input.data();
}

void* Arrays::add_output(const std::string& name, std::size_t bytes, std::span<const std::byte> initial) {
  return outputs_.emplace_back(Output{allocate(name, bytes, 0), {initial.begin(), initial.end()}}).data();
}

void Arrays::reset_outputs() {
  Device& device = executor_.device();
  for (const Output& output : outputs_) {
    device.fill(output.memory.get(), poison, output.start + output.bytes + guard_bytes, executor_.stream());
    if (!output.initial.empty())
      device.copy(output.data(), output.initial.data(), output.bytes, executor_.stream());
  }
}

std::optional<Failure> Arrays::fetch(const Array& array, std::vector<std::byte>& with_guards,
                                     std::size_t skipped) {
  with_guards.resize(array.start + array.bytes - skipped + guard_bytes);
  const std::size_t head = skipped == 0 ? 0 : array.start + end_bytes;
  const auto* memory = static_cast<const std::byte*>(array.memory.get());
  executor_.device().copy(with_guards.data(), memory, head, executor_.stream());
  executor_.device().copy_and_wait(with_guards.data() + head, memory + head + skipped,
                                   with_guards.size() - head, executor_.stream());
  const std::span<const std::byte> all = with_guards;
  if (!is_poison(all.first(array.start)))
    return Failure{outcome::stray_write, "wrote before the start of " + array.name};
  if (!is_poison(all.last(guard_bytes)))
    return Failure{outcome::stray_write, "wrote past the end of " + array.name};
  return std::nullopt;
}

std::optional<Failure> Arrays::fetch_outputs(Coverage coverage) {
  for (Output& output : outputs_) {
    const bool is_whole = coverage == Coverage::whole || output.bytes <= 2 * end_bytes;
    const std::size_t skipped = is_whole ? 0 : output.bytes - 2 * end_bytes;
    if (auto failure = fetch(output, output.fetched, skipped)) return failure;
    const std::span bytes = std::span(output.fetched).subspan(output.start, output.bytes - skipped);
    const auto index = static_cast<std::size_t>(&output - outputs_.data());
    output.parts = {{0, is_whole ? bytes : bytes.first(end_bytes), index}};
    if (!is_whole) output.parts.push_back({end_bytes + skipped, bytes.last(end_bytes), index});
  }
  return std::nullopt;
}

std::optional<Failure> Arrays::check_inputs() {
  std::vector<std::byte> with_guards;
  for (const Input& input : inputs_) {
    if (auto failure = fetch(input, with_guards)) return failure;
    if (digest_of(std::span(with_guards).subspan(input.start, input.bytes)) != input.digest)
      return Failure{outcome::stray_write, "changed its input " + input.name};
  }
  return std::nullopt;
}

}  // namespace kiln::tuner
