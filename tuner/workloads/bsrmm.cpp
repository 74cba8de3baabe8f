#include "tuner/workloads/bsrmm.hpp"

#include <cmath>
#include <kiln/bsrmm.hpp>
#include <numeric>

#include "runtime/api/boundary.hpp"
#include "runtime/ops/bsrmm.hpp"

namespace kiln::tuner {
namespace {

namespace op = ops::bsrmm;

std::shared_ptr<const Pattern> pattern_by_rows(const Request& request) {
  std::shared_ptr<const Pattern> pattern = load_pattern(request.at("matrix"));
  if (std::ranges::is_sorted(pattern->entries, {}, &Entry::row)) return pattern;
  auto sorted = std::make_shared<Pattern>(*pattern);
  std::ranges::sort(sorted->entries);
  return sorted;
}

BsrmmOperands shapes_for(const Request& request) {
  const ElementType& type = type_of(request);
  const std::int64_t dim = block_of(request);
  const std::int64_t n = n_of(request);
  const double beta = real_number(request, "beta");
  const void* values = misalignment_of(request);
  const std::shared_ptr<const Pattern> pattern = pattern_by_rows(request);
  return {BlockMatrix::shaped(pattern, request),
          packed(pattern->columns * dim, n, values, type, order_of(request, "b-order")),
          packed(pattern->rows * dim, n, nullptr, type, order_of(request, "c-order")), beta};
}

Problem problem_of(const BsrmmOperands& operands) {
  return op::problem_of({kiln_operation_none, {}, operands.a, operands.b, {}, operands.c});
}

template <class T>
Expected expect(const BsrmmOperands& operands, const std::vector<std::int64_t>& row_offsets,
                std::int64_t element, const T* a, const T* b, T old) {
  const std::int64_t dim = operands.a.block_dim;
  const auto [outer, inner] = std::div(element, operands.c.leading_dimension);
  const std::int64_t row = operands.c.order == kiln_order_row ? outer : inner;
  const std::int64_t column = operands.c.order == kiln_order_row ? inner : outer;
  const bool b_by_rows = operands.b.order == kiln_order_row;
  const std::int64_t b_step = b_by_rows ? operands.b.leading_dimension : 1;
  b += column * (b_by_rows ? 1 : operands.b.leading_dimension);
  SumOfProducts<T> sum;
  const std::int64_t* blocks = row_offsets.data() + row / dim;
  for (std::int64_t block = blocks[0]; block < blocks[1]; ++block) {
    const std::int64_t first_k = operands.pattern->entries[static_cast<std::size_t>(block)].column * dim;
    for (std::int64_t k = 0; k < dim; ++k)
      sum.add(a[operands.place_in_a(block, row % dim, k)], b[(first_k + k) * b_step]);
  }
  return sum.expected(static_cast<std::size_t>(element), BsrmmOperands::alpha, operands.beta, old);
}

class BsrmmWorkload final : public Workload {
 public:
  BsrmmWorkload(const Handle& handle, const Request& request)
      : Workload(handle),
        handle_(handle),
        operands_(shapes_for(request)),
        type_(type_of(request)),
        uses_views_(request.at("interface") == "c++" || !suits_c_interface()) {
    operands_.upload_pattern(arrays_);
    with_host_type(type_, [&]<class T>(T /*zero*/) { create_values<T>(operands_.pattern->row_offsets()); });
  }

  const BsrmmOperands& operands() const { return operands_; }

  Problem problem() const override { return problem_of(operands_); }

  std::string label() const override {
    const untyped::Bsr& a = operands_.a;
    return fmt::format("{} ({} x {}, {} blocks) n={}{}", operands_.pattern->name, a.block_rows,
                       a.block_columns, a.blocks, operands_.c.columns,
                       operands_.beta == 0 ? "" : fmt::format(" beta={}", operands_.beta));
  }

  Cost cost() const override {
    const untyped::Bsr& a = operands_.a;
    const auto values = static_cast<double>(a.blocks * a.block_dim * a.block_dim);
    const auto n = static_cast<double>(operands_.c.columns);
    const double dense_rows = operands_.pattern->columns_in_use() * static_cast<double>(a.block_dim) +
                              static_cast<double>(operands_.c.rows) * (operands_.beta == 0 ? 1 : 2);
    return {(values + dense_rows * n) * type_.bytes +
                static_cast<double>(a.block_rows + a.blocks) * index_bytes(a.index_type),
            values * n * (type_.is_complex ? 8 : 2), type_};
  }

  void call() override {
    if (uses_views_) {
      with_host_type(type_, [this]<class T>(T /*zero*/) {
        bsrmm(handle_, BsrmmOperands::alpha, BsrView<T>{operands_.a}, DenseView<T>{operands_.b},
              operands_.beta, WritableDenseView<T>{{operands_.c}});
      });
    } else if (type_.is_complex) {
      type_.is_double_precision() ? invoke<kiln_double_complex>(kiln_zbsrmm)
                                  : invoke<kiln_float_complex>(kiln_cbsrmm);
    } else {
      type_.is_double_precision() ? invoke<double>(kiln_dbsrmm) : invoke<float>(kiln_sbsrmm);
    }
  }

 private:
  bool suits_c_interface() const {
    return !type_.is_16_bit() && operands_.a.index_type == kiln_indextype_i32 &&
           operands_.c.order == kiln_order_column &&
           std::max(operands_.b.rows, operands_.c.rows) <= INT32_MAX;
  }

  template <class T>
  void invoke(auto function) {
    const untyped::Bsr& a = operands_.a;
    const untyped::Dense& b = operands_.b;
    const untyped::Dense& c = operands_.c;
    const auto size = [](std::int64_t value) { return static_cast<kiln_int>(value); };
    check(function(
        handle_.get(), a.direction, kiln_operation_none,
        b.order == kiln_order_row ? kiln_operation_transpose : kiln_operation_none, size(a.block_rows),
        size(c.columns), size(a.block_columns), size(a.blocks), reinterpret_cast<const T*>(alpha_.data()),
        descriptor_.get(), static_cast<const T*>(a.values), static_cast<const kiln_int*>(a.row_offsets),
        static_cast<const kiln_int*>(a.column_indices), size(a.block_dim), static_cast<const T*>(b.values),
        size(b.leading_dimension), reinterpret_cast<const T*>(beta_.data()),
        static_cast<T*>(const_cast<void*>(c.values)), size(c.leading_dimension)));
  }

  template <class T>
  void create_values(const std::vector<std::int64_t>& row_offsets) {
    const std::int64_t dim = operands_.a.block_dim;
    const std::int64_t n = operands_.c.columns;
    const std::int64_t elements = operands_.c.rows * n;
    Random random(2);
    const std::vector<T> a = random_values<T>(operands_.a.blocks * dim * dim, random);
    const std::vector<T> b = random_values<T>(operands_.b.rows * n, random);
    const std::vector<T> old = random_values<T>(operands_.beta == 0 ? 0 : elements, random);
    const auto offset = reinterpret_cast<std::uintptr_t>(operands_.a.values);
    operands_.a.values = arrays_.add_input("A", std::as_bytes(std::span(a)), offset);
    operands_.b.values = arrays_.add_input("B", std::as_bytes(std::span(b)), offset);
    operands_.c.values = arrays_.add_output("C", static_cast<std::size_t>(elements) * sizeof(T),
                                            std::as_bytes(std::span(old)));

    reference_ = {&type_};
    for (std::size_t row = 1; row < row_offsets.size(); ++row)
      reference_.terms = std::max(reference_.terms, (row_offsets[row] - row_offsets[row - 1]) * dim);
    // Fewer products than usual, since they miss the CPU's cache. The sample meets every lane, row of a block
    // and column.
    std::int64_t spacing =
        std::max(std::ssize(a) * n / (most_reference_products / 8), elements / most_reference_elements) | 1;
    while (elements > 0 && std::gcd(spacing, dim * n) > 1) spacing += 2;
    for (std::int64_t element = (elements - 1) % spacing; element >= 0 && element < elements;
         element += spacing)
      reference_.elements.push_back(expect(operands_, row_offsets, element, a.data(), b.data(),
                                           old.empty() ? T{} : old[static_cast<std::size_t>(element)]));
  }

  const Handle& handle_;
  BsrmmOperands operands_;
  const ElementType& type_;
  bool uses_views_;
  ScalarBytes alpha_ = scalar_bytes(type_, BsrmmOperands::alpha);
  ScalarBytes beta_ = scalar_bytes(type_, operands_.beta);
  MatDescriptor descriptor_ = new_descriptor();
};

class BsrmmFamily final : public WorkloadFamily {
 public:
  const Operation& operation() const override { return op::operation(); }

  std::vector<Flag> flags() const override {
    return {matrix_flag(),
            {"type", "f32", "The element type", element_type_names()},
            block_flag(),
            {"n", "32", "The columns of B and C"},
            index_flag(),
            block_order_flag(),
            {"b-order", "column", "How B is stored", {"row", "column"}},
            {"c-order", "column", "How C is stored", {"row", "column"}},
            {"align", "16", "The alignment of A and B, in bytes", {"2", "4", "8", "16"}},
            beta_flag(),
            interface_flag()};
  }

  std::unique_ptr<Workload> create(const Handle& handle, const Request& request) const override {
    Arrays::check_room(block_operand_bytes(request), executor_of(handle.get()).device().info());
    return std::make_unique<BsrmmWorkload>(handle, request);
  }

  std::vector<Problem> problems_of(const Request& request) const override {
    return {problem_of(shapes_for(request))};
  }

  Request look_alike(const Problem& problem, const Fields& sample) const override {
    const std::int64_t rows = std::max<std::int64_t>(noted(sample, "rows", problem[op::trait::rows] / 2), 1);
    const std::int64_t blocks = noted(sample, "blocks", rows * problem[op::trait::row_length] * 3 / 4);
    const double row_length = static_cast<double>(blocks) / static_cast<double>(rows);
    // The call's strides may have been padded. These have to be as well aligned without it.
    const auto padded = [](std::int64_t count) { return (std::max<std::int64_t>(count, 1) + 7) / 8 * 8; };
    const std::int64_t entries =
        std::llround(std::ceil(std::max(row_length * static_cast<double>(padded(rows)), 1.0)));
    const std::int64_t columns =
        padded(noted(sample, "columns", problem[op::trait::reuse] == 0 ? blocks : rows));
    // No step looks at the pattern, so it is taken to be a mesh's.
    const untyped::PatternStatistics statistics{static_cast<float>(row_length), 0.6F,
                                                0.6F * std::log2(static_cast<float>(columns))};
    return completed(
        {{"matrix", look_alike_text(padded(rows), columns, entries, statistics)},
         {"type", label_of(problem, op::trait::type)},
         {"block", std::to_string(problem[op::trait::block])},
         {"n", std::to_string(std::min(noted(sample, "n", problem[op::trait::n]), most_columns))},
         {"index", label_of(problem, op::trait::index)},
         {"a-order", label_of(problem, op::trait::a)},
         {"b-order", label_of(problem, op::trait::b)},
         {"c-order", label_of(problem, op::trait::c)},
         {"align", std::to_string(problem[op::trait::align])}});
  }

  std::vector<Request> edges(const Problem& problem, const Request& request) const override {
    const bool has_rows = problem[op::trait::b] == kiln_order_row || problem[op::trait::c] == kiln_order_row;
    const std::int64_t step =
        has_rows ? std::max<std::int64_t>(
                       problem[op::trait::align] / element_type_at(problem[op::trait::type]).bytes, 1)
                 : 1;
    Request smallest = request;
    smallest["n"] =
        std::to_string((op::n_buckets.smallest_in(problem[op::trait::n]) - 1) / step * step + step);
    smallest["beta"] = "0.5";
    Request largest = request;
    // The last bucket has no end, so the request may lie beyond its name.
    largest["n"] = std::to_string(std::max(problem[op::trait::n], n_of(request)));
    return {smallest, largest};
  }
};

}  // namespace

const BsrmmOperands* bsrmm_operands(const Workload& workload) {
  const auto* bsrmm = dynamic_cast<const BsrmmWorkload*>(&workload);
  return bsrmm ? &bsrmm->operands() : nullptr;
}

const WorkloadFamily& bsrmm_family() {
  static const BsrmmFamily family;
  return family;
}

}  // namespace kiln::tuner
