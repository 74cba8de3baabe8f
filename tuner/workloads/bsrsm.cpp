#include "tuner/workloads/bsrsm.hpp"

#include <kiln/bsrsm.hpp>

#include "runtime/api/boundary.hpp"
#include "runtime/ops/bsrsm.hpp"
#include "tuner/usage_error.hpp"
#include "tuner/workloads/bsrsm_reference.hpp"

namespace kiln::tuner {
namespace {

namespace op = ops::bsrsm;

std::shared_ptr<const Pattern> pattern_with_diagonal(const Request& request) {
  const auto pattern = std::make_shared<Pattern>(*load_pattern(request.at("matrix")));
  if (pattern->rows != pattern->columns)
    throw UsageError("{} is {} x {}, but a triangular solve needs a square pattern", pattern->name,
                     pattern->rows, pattern->columns);
  std::vector<Entry>& entries = pattern->entries;
  std::vector<Entry> diagonal(static_cast<std::size_t>(pattern->rows));
  for (std::int32_t row = 0; row < pattern->rows; ++row) diagonal.begin()[row] = {row, row};
  sort_and_merge(entries);
  std::ranges::set_union(std::exchange(entries, {}), diagonal, std::back_inserter(entries));
  return pattern;
}

kiln_operation operation_of(const Request& request) {
  if (request.at("transpose") == "no") return kiln_operation_none;
  return request.at("transpose") == "yes" ? kiln_operation_transpose : kiln_operation_conjugate_transpose;
}

BsrsmOperands shapes_for(const Request& request) {
  const BlockMatrix matrix = BlockMatrix::shaped(pattern_with_diagonal(request), request);
  const untyped::Dense x = packed(matrix.a.block_rows * matrix.a.block_dim, n_of(request), nullptr,
                                  type_of(request), order_of(request, "b-order"));
  return {matrix,
          request.at("fill") == "lower" ? kiln_fill_mode_lower : kiln_fill_mode_upper,
          request.at("diagonal") == "unit" ? kiln_diag_type_unit : kiln_diag_type_non_unit,
          operation_of(request),
          x,
          x};
}

op::Levels levels_of(const BsrsmOperands& operands) {
  const std::vector<std::int64_t> offsets = operands.pattern->row_offsets();
  std::vector<std::int64_t> columns(operands.pattern->entries.size());
  std::ranges::transform(operands.pattern->entries, columns.begin(), &Entry::column);
  untyped::Triangle on_host = operands.triangle();
  on_host.matrix.row_offsets = offsets.data();
  on_host.matrix.column_indices = columns.data();
  on_host.matrix.values = columns.data();
  on_host.matrix.index_type = kiln_indextype_i64;
  op::check(on_host);
  return op::schedule_for(on_host).levels;
}

Problem problem_of(const BsrsmOperands& operands, const op::Levels& levels) {
  return op::problem_of(
      {operands.triangle(), {}, kiln_operation_none, operands.b, kiln_operation_none, operands.x}, levels);
}

class BsrsmWorkload final : public Workload {
 public:
  BsrsmWorkload(const Handle& handle, const Request& request)
      : Workload(handle),
        handle_(handle),
        operands_(shapes_for(request)),
        type_(type_of(request)),
        uses_views_(request.at("interface") == "c++" || operands_.a.index_type == kiln_indextype_i64) {
    operands_.upload_pattern(arrays_);
    with_compute_type(type_, [&]<class T>(T /*zero*/) { create_values<T>(request.at("in-place") == "yes"); });
    check(kiln_set_mat_fill_mode(descriptor_.get(), operands_.fill));
    check(kiln_set_mat_diag_type(descriptor_.get(), operands_.diagonal));
    with_compute_type(type_, [&]<class T>(T /*zero*/) {
      analysis_.emplace(handle, TriangleView<T>{operands_.triangle()});
    });
  }

  const BsrsmOperands& operands() const { return operands_; }

  Problem problem() const override { return problem_of(operands_, levels_); }

  std::string label() const override {
    return fmt::format("{} ({} block rows, {} blocks to subtract, {} levels) n={}{}{}",
                       operands_.pattern->name, operands_.a.block_rows, levels_.links, levels_.count,
                       operands_.x.columns, operands_.operation == kiln_operation_none ? "" : " transposed",
                       operands_.b.values == operands_.x.values ? " in place" : "");
  }

  Cost cost() const override {
    const untyped::Bsr& a = operands_.a;
    const auto dim = static_cast<double>(a.block_dim);
    const auto m = static_cast<double>(operands_.x.rows);
    const auto n = static_cast<double>(operands_.x.columns);
    const double values = static_cast<double>(levels_.links) * dim * dim + m * (dim + 1) / 2;
    return {(values + 2 * m * n) * type_.bytes +
                static_cast<double>(a.block_rows + levels_.links) * index_bytes(a.index_type),
            values * n * (type_.is_complex ? 8 : 2), type_, levels_.count};
  }

  void analyse() override {
    untyped::bsrsm_analysis(handle_.get(), analysis_.value().get(), operands_.triangle());
  }

  void call() override {
    if (uses_views_) {
      with_compute_type(type_, [this]<class T>(T /*zero*/) {
        bsrsm(handle_, analysis_.value(), BsrsmOperands::alpha, TriangleView<T>{operands_.triangle()},
              DenseView<T>{operands_.b}, WritableDenseView<T>{{operands_.x}});
      });
    } else if (type_.is_complex) {
      type_.is_double_precision() ? invoke<kiln_double_complex>(kiln_zbsrsm_solve)
                                  : invoke<kiln_float_complex>(kiln_cbsrsm_solve);
    } else {
      type_.is_double_precision() ? invoke<double>(kiln_dbsrsm_solve) : invoke<float>(kiln_sbsrsm_solve);
    }
  }

 private:
  template <class T>
  void invoke(auto solve) {
    const untyped::Bsr& a = operands_.a;
    const untyped::Dense& x = operands_.x;
    const auto size = [](std::int64_t value) { return static_cast<kiln_int>(value); };
    check(solve(handle_.get(), a.direction, operands_.operation,
                x.order == kiln_order_row ? kiln_operation_transpose : kiln_operation_none,
                size(a.block_rows), size(x.columns), size(a.blocks),
                reinterpret_cast<const T*>(alpha_.data()), descriptor_.get(), static_cast<const T*>(a.values),
                static_cast<const kiln_int*>(a.row_offsets), static_cast<const kiln_int*>(a.column_indices),
                size(a.block_dim), analysis_.value().get(), static_cast<const T*>(operands_.b.values),
                size(x.leading_dimension), static_cast<T*>(const_cast<void*>(x.values)),
                size(x.leading_dimension), kiln_solve_policy_auto, nullptr));
  }

  template <class T>
  void create_values(bool is_in_place) {
    Random random(3);
    const std::vector<T> a = dominant_values<T>(operands_, random);
    const std::vector<T> b = random_values<T>(operands_.x.rows * operands_.x.columns, random);
    const std::span b_bytes = std::as_bytes(std::span(b));
    operands_.a.values = arrays_.add_input("A", std::as_bytes(std::span(a)),
                                           reinterpret_cast<std::uintptr_t>(operands_.a.values));
    operands_.x.values =
        arrays_.add_output("X", b_bytes.size(), b_bytes.first(is_in_place ? b_bytes.size() : 0));
    operands_.b.values = is_in_place ? operands_.x.values : arrays_.add_input("B", b_bytes);
    reference_ = Substitution<T>(operands_, a).reference(b);
  }

  const Handle& handle_;
  BsrsmOperands operands_;
  const ElementType& type_;
  bool uses_views_;
  op::Levels levels_ = levels_of(operands_);
  ScalarBytes alpha_ = scalar_bytes(type_, BsrsmOperands::alpha);
  MatDescriptor descriptor_ = new_descriptor();
  std::optional<Analysis> analysis_;
};

class BsrsmFamily final : public WorkloadFamily {
 public:
  const Operation& operation() const override { return op::operation(); }

  std::vector<Flag> flags() const override {
    return {matrix_flag(),
            {"type", "f32", "The element type", element_type_names(compute_type_count)},
            block_flag(),
            {"n", "1", "The right-hand sides"},
            {"fill", "lower", "The triangle of A", {"lower", "upper"}},
            {"diagonal", "stored", "Whether A's diagonal is used or taken to be 1", {"stored", "unit"}},
            {"transpose", "no", "Whether A is transposed", {"no", "yes", "conjugate"}},
            {"in-place", "no", "Whether X is B", {"no", "yes"}},
            index_flag(),
            block_order_flag(),
            {"b-order", "column", "How B and X are stored", {"row", "column"}},
            {"align", "16", "The alignment of A, in bytes", {"4", "8", "16"}},
            interface_flag()};
  }

  std::unique_ptr<Workload> create(const Handle& handle, const Request& request) const override {
    const double diagonal_bytes =
        pattern_size(request.at("matrix")).rows * std::pow(block_of(request), 2) * type_of(request).bytes;
    Arrays::check_room(block_operand_bytes(request) + diagonal_bytes,
                       executor_of(handle.get()).device().info());
    return std::make_unique<BsrsmWorkload>(handle, request);
  }

  std::vector<Problem> problems_of(const Request& request) const override {
    const BsrsmOperands operands = shapes_for(request);
    return {problem_of(operands, levels_of(operands))};
  }

  Request look_alike(const Problem& problem, const Fields& sample) const override {
    const std::int64_t most_levels = problem[op::trait::levels];
    const std::int64_t width = std::max<std::int64_t>(problem[op::trait::width] * 3 / 4, 1);
    const std::int64_t rows = std::max<std::int64_t>(noted(sample, "rows", problem[op::trait::rows]), 1);
    const std::int64_t levels = noted(
        sample, "levels", std::clamp(rows / width, op::level_buckets.smallest_in(most_levels), most_levels));
    const double links =
        noted(sample, "links", 0.75 * static_cast<double>(rows * problem[op::trait::row_length]));
    return completed(
        {{"matrix", fmt::format("levels:{}:{}:{:.3g}:{}", rows, std::clamp<std::int64_t>(levels, 1, rows),
                                links / static_cast<double>(rows),
                                noted(sample, "longest_row", problem[op::trait::longest_row] * 3 / 4))},
         {"type", label_of(problem, op::trait::type)},
         {"block", std::to_string(problem[op::trait::block])},
         {"n", std::to_string(std::min(noted(sample, "n", problem[op::trait::n]), most_columns))},
         {"fill", label_of(problem, op::trait::triangle)},
         {"a-order", label_of(problem, op::trait::a)},
         {"b-order", label_of(problem, op::trait::x)},
         {"align", std::to_string(problem[op::trait::align])}});
  }

  std::vector<Request> edges(const Problem& problem, const Request& request) const override {
    Request smallest = request;
    smallest["n"] = std::to_string(op::n_buckets.smallest_in(problem[op::trait::n]));
    smallest["in-place"] = "yes";
    // The last bucket has no end, so the request may lie beyond its name.
    if (n_of(request) >= problem[op::trait::n]) return {smallest};
    Request largest = request;
    largest["n"] = std::to_string(problem[op::trait::n]);
    return {smallest, largest};
  }
};

}  // namespace

const BsrsmOperands* bsrsm_operands(const Workload& workload) {
  const auto* bsrsm = dynamic_cast<const BsrsmWorkload*>(&workload);
  return bsrsm ? &bsrsm->operands() : nullptr;
}

const WorkloadFamily& bsrsm_family() {
  static const BsrsmFamily family;
  return family;
}

}  // namespace kiln::tuner
