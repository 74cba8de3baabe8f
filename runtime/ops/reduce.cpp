#include "runtime/ops/reduce.hpp"

#include <cstring>

#include "reduce/arguments.hpp"
#include "runtime/ops/reduce_tiling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::reduce {
namespace {

namespace kernels = reduce_kernels;

/// The bytes of all results must fit in 63 bits.
constexpr std::int64_t most_vectors = INT64_MAX / widest_access;

class Reduce final : public Operation {
 public:
  Reduce(Reduction reduction, const char* name)
      : Operation(name,
                  {{"type", 2, element_type_names()},
                   {"sums", 1, {"usual", "f64"}},
                   {"elements", 8, {"adjacent", "spaced"}},
                   {"vectors", 1, {"strided", "pointers"}},
                   Trait::bucketed("align", 2, alignments),
                   Trait::bucketed("n", 1, n_buckets),
                   Trait::bucketed("batch", 0.5, batch_buckets)},
                  reduce::tunables()),
        reduction_(reduction) {}

  bool allows(const Problem& problem, const Architecture& architecture, const Config& config) const override {
    return is_legal(reduction_, problem, knobs_of<Knobs>(config), architecture);
  }

  Config default_config(const Problem& problem, const Architecture& architecture) const override {
    return config_of(default_knobs(reduction_, problem, architecture));
  }

  std::vector<KernelSource> kernels(const Problem& problem, const Architecture& /*architecture*/,
                                    const Config& config) const override {
    return {kernel_for(reduction_, problem, knobs_of<Knobs>(config))};
  }

  /// The shape decides the algorithm.
  double reach() const override { return 2; }

  std::vector<Problem> standard_grid() const override {
    const bool is_complex = reduction_ == Reduction::dotc;
    std::vector<Problem> grid;
    for (const std::int64_t type : {is_complex ? 2 : 0, is_complex ? 3 : 1})
      for (const auto& [n, batch] :
           {std::pair{1 << 20, 1}, {1 << 24, 1}, {1 << 16, 1}, {1 << 10, 1 << 14}, {1 << 6, 1 << 18}})
        grid.push_back({this, {type, 0, 0, 0, widest_access, n, batch}});
    return grid;
  }

 private:
  Reduction reduction_;
};

struct Declarations {
  Reduce all[6] = {{Reduction::dot, "dot"},   {Reduction::dotc, "dotc"},   {Reduction::asum, "asum"},
                   {Reduction::nrm2, "nrm2"}, {Reduction::iamax, "iamax"}, {Reduction::iamin, "iamin"}};
};

/// Walking both vectors backwards pairs the same elements as walking both forwards.
std::int64_t direction_of(const Call& call) {
  return call.x.increment == -1 && call.y.increment == -1 ? -1 : 1;
}

void check_pair(const untyped::Vectors& x, const untyped::Vectors& y) {
  if (x.type != y.type)
    fail(kiln_status_not_implemented, "x is {} and y is {}, but both must have one type",
         element_type(x.type).name, element_type(y.type).name);
  if (x.length != y.length || x.count != y.count)
    fail(kiln_status_invalid_size, "x has the batch count {} and the length {}, but y has {} and {}", x.count,
         x.length, y.count, y.length);
  if (x.by_pointers != y.by_pointers)
    fail(kiln_status_not_implemented, "x and y must both be given by pointers, or neither");
}

void check_values(const untyped::Vectors& vectors, const char* name) {
  check_array(vectors.values, false,
              vectors.by_pointers ? sizeof(void*) : element_type(vectors.type).alignment(),
              vectors.by_pointers ? "pointers" : "values", name);
}

std::size_t result_bytes(const Call& call) {
  return static_cast<std::size_t>(call.x.count * call.results.bytes);
}

void give_zeros(Executor& executor, const Call& call) {
  if (call.results.on_device) {
    executor.device().fill(call.results.values, 0, result_bytes(call), executor.stream());
  } else {
    executor.device().synchronize(executor.stream());
    std::memset(call.results.values, 0, result_bytes(call));
  }
}

void launch(Executor& executor, const Variant& variant, const Call& call, void* results, bool is_mailed) {
  const auto knobs = knobs_of<Knobs>(variant.selection.config);
  const std::int64_t n = call.x.length;
  const std::int64_t batch = call.x.count;
  const std::int64_t wanted = std::int64_t{knobs.grid} * executor.device().info().compute_units / batch;
  const std::int64_t tiles = divide_up(n, knobs.span());
  // As few as take the same number of rounds, so that all parts are about as long.
  const std::int64_t parts = wanted <= 1 ? 1 : divide_up(tiles, divide_up(tiles, wanted));
  const auto board_words = static_cast<std::size_t>(batch * (1 + parts * kernels::most_total_words));
  const auto operand = [&](const untyped::Vectors& vectors) {
    return kernels::Operand{vectors.values, vectors.stride, vectors.increment * direction_of(call)};
  };
  const kernels::Arguments arguments{
      .x = operand(call.x),
      .y = operand(call.y),
      .n = n,
      .batch = batch,
      .results = results,
      .board =
          parts == 1 ? nullptr : static_cast<unsigned long long*>(executor.marked_workspace(8 * board_words)),
      .parts = static_cast<unsigned>(parts),
      .is_mailed = is_mailed,
      .is_conjugated = call.reduction == Reduction::dotc,
      .has_narrow_indices = call.results.bytes == sizeof(std::int32_t)};
  const std::int64_t blocks = std::min(divide_up(batch, knobs.threads / knobs.lanes * knobs.vectors) * parts,
                                       Extent::most_blocks_in_x);
  executor.launch(variant.kernels[0],
                  {{static_cast<unsigned>(blocks)}, {static_cast<unsigned>(knobs.threads)}}, arguments);
}

void compute(Executor& executor, const Call& call) {
  const Variant& variant = executor.variant(problem_of(call), [&] {
    return fmt::format("n={} batch={} increment={}", call.x.length, call.x.count,
                       call.x.increment == 1 ? call.y.increment : call.x.increment);
  });
  if (call.results.on_device) {
    launch(executor, variant, call, call.results.values, false);
  } else if (call.x.count == 1) {
    launch(executor, variant, call, executor.mailbox().emptied(), true);
    executor.mailbox().collect(call.results.values, result_bytes(call), executor.stream());
  } else {
    void* results = executor.workspace(result_bytes(call));
    launch(executor, variant, call, results, false);
    executor.device().copy_and_wait(call.results.values, results, result_bytes(call), executor.stream());
  }
}

}  // namespace

const Operation& operation(Reduction reduction) {
  static const auto& declared = immortal<Declarations>();
  return declared.all[static_cast<int>(reduction)];
}

Problem problem_of(const Call& call) {
  const ElementType& type = element_type(call.x.type);
  const bool is_adjacent =
      call.x.increment * direction_of(call) == 1 && call.y.increment * direction_of(call) == 1;
  // Pointers that the host cannot see are taken to be aligned. The kernel is right either way.
  const auto offsets = [&](const untyped::Vectors& vectors) -> std::uint64_t {
    if (vectors.by_pointers) return 0;
    const auto stride = static_cast<std::uint64_t>(vectors.count > 1 ? vectors.stride : 0);
    return reinterpret_cast<std::uintptr_t>(vectors.values) | stride * static_cast<std::uint64_t>(type.bytes);
  };
  const int alignment =
      is_adjacent ? 1 << std::countr_zero(widest_access | offsets(call.x) | offsets(call.y)) : 1;
  // A real number is its own conjugate.
  const Reduction reduction =
      call.reduction == Reduction::dotc && !type.is_complex ? Reduction::dot : call.reduction;
  return {&operation(reduction),
          {type.position(), has_y(reduction) && call.results.bytes > type.bytes ? 1 : 0, is_adjacent ? 0 : 1,
           call.x.by_pointers ? 1 : 0, std::max(alignment, type.alignment()), n_buckets.of(call.x.length),
           batch_buckets.of(call.x.count)}};
}

void run(Executor& executor, const Call& call) {
  const untyped::Vectors& x = call.x;
  check_pair(x, call.y);
  const bool is_dot = has_y(call.reduction);
  const bool has_elements = x.length > 0 && (is_dot || x.increment > 0);
  if (!is_dot) require_pointer(call.results.values, "result");
  if ((x.count < 0 && has_elements) || x.count > most_vectors)
    fail(kiln_status_invalid_size, "the batch count is {}, but must be from 0 to 2^59 - 1", x.count);
  if (x.count <= 0) return;
  if (gives_index(call.reduction) && call.results.bytes == sizeof(std::int32_t) && x.length > INT32_MAX)
    fail(kiln_status_invalid_size, "the length is {}, which needs indices of 64 bits", x.length);
  require_pointer(call.results.values, "result");
  if (call.results.on_device) {
    check_array(call.results.values, false,
                is_dot && element_type(x.type).is_complex ? call.results.bytes / 2 : call.results.bytes,
                "values", "the results");
  }
  if (has_elements) {
    check_values(x, "x");
    check_values(call.y, "y");
  }
  if (!call.results.on_device) executor.device().refuse_capture(executor.stream(), "a result on the host");
  has_elements ? compute(executor, call) : give_zeros(executor, call);
}

}  // namespace kiln::ops::reduce
