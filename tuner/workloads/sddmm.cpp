#include "tuner/workloads/sddmm.hpp"

#include <cmath>
#include <kiln/sddmm.hpp>

#include "runtime/api/boundary.hpp"
#include "runtime/ops/sddmm.hpp"

namespace kiln::tuner {
namespace {

namespace op = ops::sddmm;

constexpr std::int64_t longest_k = 1 << 24;

PatternSize size_for(const Request& request) {
  PatternSize size = pattern_size(request.at("matrix"));
  if (request.at("entries") != "all")
    size.entries = static_cast<double>(whole_number(request, "entries", 1, Pattern::most_entries));
  size.check();
  return size;
}

double operand_bytes(const Request& request) {
  const auto k = static_cast<double>(whole_number(request, "k", 0, longest_k));
  const auto [rows, columns, entries] = size_for(request);
  return ((rows + columns) * k + 2 * entries) * type_of(request).bytes +
         entries * (request.at("index") == "i64" ? 16 : 8);
}

std::shared_ptr<const Pattern> pattern_for(const Request& request) {
  const auto count = static_cast<std::size_t>(size_for(request).entries);
  std::shared_ptr<const Pattern> whole = load_pattern(request.at("matrix"));
  if (request.at("entries") == "all" || whole->entries.empty()) return whole;
  auto resized =
      std::make_shared<Pattern>(Pattern{whole->name, whole->rows, whole->columns, std::vector<Entry>(count)});
  for (std::size_t i = 0; i < count; ++i) resized->entries[i] = whole->entries[i % whole->entries.size()];
  return resized;
}

/// Each pointer holds only its array's offset from an aligned address, which is enough to tell the problem.
SddmmOperands shapes_for(const Request& request) {
  const ElementType& type = type_of(request);
  const std::int64_t k = whole_number(request, "k", 0, longest_k);
  const double beta = real_number(request, "beta");
  const void* values = misalignment_of(request);
  const auto dense = [&](std::int64_t rows, std::int64_t columns, const char* flag) {
    return packed(rows, columns, values, type, order_of(request, flag));
  };
  const std::shared_ptr<const Pattern> pattern = pattern_for(request);
  return {pattern,
          dense(pattern->rows, k, "a-order"),
          dense(k, pattern->columns, "b-order"),
          {pattern->rows, pattern->columns, std::ssize(pattern->entries), nullptr, nullptr, nullptr,
           type.datatype, index_type_of(request), kiln_index_base_zero},
          beta};
}

Problem problem_of(const SddmmOperands& operands, const untyped::Sparse& c) {
  return op::problem_of(
      {kiln_operation_none, kiln_operation_none, {}, operands.a, operands.b, {}, c, c.type});
}

template <class T>
Expected expect(const SddmmOperands& operands, std::size_t element, const T* a, const T* b, T old) {
  const std::int64_t k = operands.a.columns;
  const Entry entry = operands.pattern->entries[element];
  const std::int64_t a_step = operands.a.order == kiln_order_row ? 1 : operands.a.rows;
  const std::int64_t b_step = operands.b.order == kiln_order_column ? 1 : operands.b.columns;
  a += entry.row * (operands.a.order == kiln_order_row ? k : 1);
  b += entry.column * (operands.b.order == kiln_order_column ? k : 1);
  SumOfProducts<T> sum;
  for (std::int64_t i = 0; i < k; ++i) sum.add(a[i * a_step], b[i * b_step]);
  return sum.expected(element, SddmmOperands::alpha, operands.beta, old);
}

template <class Descriptor>
using Owned = std::unique_ptr<Descriptor, kiln_status (*)(const Descriptor*)>;

class SddmmWorkload final : public Workload {
 public:
  SddmmWorkload(const Handle& handle, const Request& request)
      : Workload(handle),
        handle_(handle),
        operands_(shapes_for(request)),
        type_(element_type(operands_.c.type)),
        preprocesses_(request.at("preprocess") == "yes"),
        uses_views_(request.at("interface") == "c++") {
    with_host_type(type_, [this]<class T>(T /*zero*/) { create_values<T>(); });
    untyped::Sparse& c = operands_.c;
    c.row_indices =
        arrays_.add_indices("the row indices", c.index_type, operands_.pattern->entries, &Entry::row);
    c.column_indices =
        arrays_.add_indices("the column indices", c.index_type, operands_.pattern->entries, &Entry::column);
    create_descriptors();
    analyse();
  }

  const SddmmOperands& operands() const { return operands_; }

  Problem problem() const override { return problem_of(operands_, c_->matrix); }

  std::string label() const override {
    const untyped::Sparse& c = operands_.c;
    return fmt::format("{} ({} x {}, {} entries) k={}{}", operands_.pattern->name, c.rows, c.columns,
                       c.entries, operands_.a.columns,
                       operands_.beta == 0 ? "" : fmt::format(" beta={}", operands_.beta));
  }

  Cost cost() const override {
    const double vectors = operands_.pattern->rows_in_use() + operands_.pattern->columns_in_use();
    const auto k = static_cast<double>(operands_.a.columns);
    return {vectors * k * type_.bytes + entry_bytes(operands_.beta == 0 ? 1 : 2),
            static_cast<double>(operands_.c.entries) * k * (type_.is_complex ? 8 : 2), type_};
  }

  void analyse() override {
    if (preprocesses_) invoke(kiln_sddmm_preprocess);
  }

  void call() override {
    if (!uses_views_) {
      invoke(kiln_sddmm);
      return;
    }
    with_host_type(type_, [this]<class T>(T /*zero*/) {
      if constexpr (sizeof(T) > 2)
        sddmm(handle_, SddmmOperands::alpha, DenseView<T>{operands_.a}, DenseView<T>{operands_.b},
              operands_.beta, SparseView<T>{c_->matrix});
    });
  }

 private:
  void invoke(decltype(kiln_sddmm) function) {
    check(function(handle_.get(), kiln_operation_none, kiln_operation_none, alpha_.data(), a_.get(), b_.get(),
                   beta_.data(), c_.get(), type_.datatype, kiln_sddmm_alg_default, nullptr));
  }

  double entry_bytes(int value_copies) const {
    return static_cast<double>(operands_.c.entries) *
           (2 * index_bytes(operands_.c.index_type) + value_copies * type_.bytes);
  }

  template <class T>
  void create_values() {
    const std::int64_t k = operands_.a.columns;
    const std::int64_t entries = operands_.c.entries;
    Random random(2);
    const std::vector<T> a = random_values<T>(operands_.c.rows * k, random);
    const std::vector<T> b = random_values<T>(k * operands_.c.columns, random);
    const std::vector<T> old = random_values<T>(operands_.beta == 0 ? 0 : entries, random);
    const auto offset = reinterpret_cast<std::uintptr_t>(operands_.a.values);
    operands_.a.values = arrays_.add_input("A", std::as_bytes(std::span(a)), offset);
    operands_.b.values = arrays_.add_input("B", std::as_bytes(std::span(b)), offset);
    operands_.c.values =
        arrays_.add_output("C", static_cast<std::size_t>(entries) * sizeof(T), std::as_bytes(std::span(old)));

    // Odd, so that the sample meets every lane; from the end, where a partial block is.
    const std::int64_t spacing =
        std::max(entries * k / most_reference_products, entries / most_reference_elements) | 1;
    reference_ = {&type_, k};
    for (std::int64_t entry = (entries - 1) % spacing; entry >= 0 && entry < entries; entry += spacing) {
      const auto element = static_cast<std::size_t>(entry);
      reference_.elements.push_back(
          expect(operands_, element, a.data(), b.data(), old.empty() ? T{} : old[element]));
    }
  }

  void create_descriptors() {
    const auto describe = [](const untyped::Dense& matrix) {
      kiln_const_dnmat_descr descriptor = nullptr;
      check(kiln_create_const_dnmat_descr(&descriptor, matrix.rows, matrix.columns, matrix.leading_dimension,
                                          matrix.values, matrix.type, matrix.order));
      return descriptor;
    };
    a_.reset(describe(operands_.a));
    b_.reset(describe(operands_.b));
    const untyped::Sparse& c = operands_.c;
    kiln_spmat_descr descriptor = nullptr;
    check(kiln_create_coo_descr(&descriptor, c.rows, c.columns, c.entries, const_cast<void*>(c.row_indices),
                                const_cast<void*>(c.column_indices), c.values, c.index_type, c.base, c.type));
    c_.reset(descriptor);
  }

  const Handle& handle_;
  SddmmOperands operands_;
  const ElementType& type_;
  bool preprocesses_;
  bool uses_views_;
  ScalarBytes alpha_ = scalar_bytes(type_, SddmmOperands::alpha);
  ScalarBytes beta_ = scalar_bytes(type_, operands_.beta);
  Owned<const kiln_dnmat_data> a_{nullptr, kiln_destroy_dnmat_descr};
  Owned<const kiln_dnmat_data> b_{nullptr, kiln_destroy_dnmat_descr};
  Owned<kiln_spmat_data> c_{nullptr, kiln_destroy_spmat_descr};
};

class SddmmFamily final : public WorkloadFamily {
 public:
  const Operation& operation() const override { return op::operation(); }

  std::vector<Flag> flags() const override {
    return {matrix_flag(),
            {"type", "f32", "The element type", element_type_names(compute_type_count)},
            {"k", "64", "The length of the dot products"},
            index_flag(),
            {"a-order", "row", "How A, rows x k, is stored", {"row", "column"}},
            {"b-order", "column", "How B, k x columns, is stored", {"row", "column"}},
            {"align", "16", "The alignment of A and B, in bytes", {"4", "8", "16"}},
            beta_flag(),
            {"entries", "all", "Cut or repeat the pattern to this many entries"},
            {"preprocess", "yes", "Whether the call is preprocessed", {"yes", "no"}},
            interface_flag()};
  }

  std::unique_ptr<Workload> create(const Handle& handle, const Request& request) const override {
    Arrays::check_room(operand_bytes(request), executor_of(handle.get()).device().info());
    return std::make_unique<SddmmWorkload>(handle, request);
  }

  std::vector<Problem> problems_of(const Request& request) const override {
    const SddmmOperands operands = shapes_for(request);
    std::vector<Problem> problems;
    for (const op::PatternKind kind : {op::unknown, op::scattered, op::clustered, op::unsorted})
      problems.emplace_back(problem_of(operands, operands.c)).traits[op::trait::pattern] = kind;
    return problems;
  }

  Request look_alike(const Problem& problem, const Fields& sample) const override {
    const std::int64_t entries = noted(sample, "entries", problem[op::trait::entries] / 2);
    const std::int64_t columns = noted(sample, "columns", problem[op::trait::columns] / 2);
    const std::int64_t rows =
        noted(sample, "rows", std::max<std::int64_t>(2 * entries / problem[op::trait::row_length], 1));
    const untyped::PatternStatistics statistics{
        noted(sample, "run_length", static_cast<float>(entries) / static_cast<float>(rows)),
        noted(sample, "reuse", 0.0F), noted(sample, "distance_bits", std::log2(static_cast<float>(columns)))};
    const std::int64_t k = std::min(noted(sample, "k", std::int64_t{0}), longest_k);
    const bool is_strided = problem[op::trait::a] == op::strided && problem[op::trait::b] == op::strided;
    return completed({{"matrix", look_alike_text(rows, columns, entries, statistics)},
                      {"type", label_of(problem, op::trait::type)},
                      {"k", std::to_string(k > 0 ? k : problem[op::trait::k])},
                      {"index", label_of(problem, op::trait::index)},
                      {"a-order", problem[op::trait::a] == op::contiguous ? "row" : "column"},
                      {"b-order", problem[op::trait::b] == op::contiguous ? "column" : "row"},
                      {"align", std::to_string(is_strided ? 16 : problem[op::trait::align])},
                      {"preprocess", problem[op::trait::pattern] == op::unknown ? "no" : "yes"}});
  }

  std::vector<Request> edges(const Problem& problem, const Request& request) const override {
    const ElementType& type = element_type_at(problem[op::trait::type]);
    const std::int64_t k_step = std::max<std::int64_t>(problem[op::trait::align] / type.bytes, 1);
    const std::int64_t k = problem[op::trait::k];
    const std::int64_t entries = problem[op::trait::entries];
    // The last bucket has no end, so the request may lie beyond its name.
    const std::int64_t most_k = std::max(k, whole_number(request, "k", 0, longest_k));
    const auto at = [&](std::int64_t edge_k, std::int64_t edge_entries, const char* beta) {
      Request edge = request;
      edge["k"] = std::to_string(edge_k);
      edge["entries"] = std::to_string(edge_entries);
      edge["beta"] = beta;
      return edge;
    };
    // One short of the bucket's end leaves a partial block.
    return {at(op::k_buckets.smallest_in(k) - 1 + k_step, op::entry_buckets.smallest_in(entries), "0.5"),
            at(most_k, entries - 1, "0")};
  }
};

}  // namespace

const SddmmOperands* sddmm_operands(const Workload& workload) {
  const auto* sddmm = dynamic_cast<const SddmmWorkload*>(&workload);
  return sddmm ? &sddmm->operands() : nullptr;
}

const WorkloadFamily& sddmm_family() {
  static const SddmmFamily family;
  return family;
}

}  // namespace kiln::tuner
