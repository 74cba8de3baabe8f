#include "tuner/workloads/sddmm.hpp"

#include <cmath>
#include <kiln/sddmm.hpp>

#include "runtime/api/boundary.hpp"
#include "runtime/ops/sddmm.hpp"
#include "runtime/support/rounding.hpp"
#include "tuner/usage_error.hpp"
#include "tuner/workloads/sparse.hpp"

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

std::int64_t batches_of(const Request& request) { return whole_number(request, "batch", 1, INT32_MAX); }

kiln_format format_of(const Request& request) {
  return static_cast<kiln_format>(std::ranges::find(format_names, request.at("format")) -
                                  format_names.begin());
}

/// Of A or B.
std::int64_t matrices_of(const Request& request, char operand) {
  return request.at("shared").contains(operand) ? 1 : batches_of(request);
}

double operand_bytes(const Request& request, PatternSize size) {
  const auto k = static_cast<double>(whole_number(request, "k", 0, longest_k));
  const double vectors = size.rows * static_cast<double>(matrices_of(request, 'a')) +
                         size.columns * static_cast<double>(matrices_of(request, 'b'));
  const double entries = size.entries * static_cast<double>(batches_of(request));
  return (vectors * k + 2 * entries) * type_of(request).bytes +
         entries * 2 * index_bytes(index_type_of(request));
}

std::shared_ptr<const Pattern> pattern_for(const Request& request) {
  auto count = static_cast<std::size_t>(size_for(request).entries);
  std::shared_ptr<const Pattern> whole = load_pattern(request.at("matrix"));
  if (request.at("entries") == "all" || whole->entries.empty()) return whole;
  // Padding counts as entries in ELL, so there the rows get one length.
  const bool is_ell = format_of(request) == kiln_format_ell;
  const auto rows = static_cast<std::size_t>(whole->rows);
  if (is_ell) count = std::max<std::size_t>(count / rows, 1) * rows;
  auto resized =
      std::make_shared<Pattern>(Pattern{whole->name, whole->rows, whole->columns, std::vector<Entry>(count)});
  for (std::size_t i = 0; i < count; ++i) {
    Entry& entry = resized->entries[i] = whole->entries[i % whole->entries.size()];
    if (is_ell) entry.row = static_cast<std::int32_t>(i / (count / rows));
  }
  return resized;
}

/// Each pointer holds only its array's offset from an aligned address, which is enough to tell the problem.
SddmmOperands shapes_for(const Request& request) {
  const ElementType& type = type_of(request);
  const std::int64_t k = whole_number(request, "k", 0, longest_k);
  const std::int64_t batches = batches_of(request);
  const double beta = real_number(request, "beta");
  const void* values = misalignment_of(request);
  const auto dense = [&](std::int64_t rows, std::int64_t columns, const char* flag) {
    const DenseView<void> one{packed(rows, columns, values, type, order_of(request, flag))};
    return batched(one, matrices_of(request, flag[0]), rows * columns).matrix;
  };
  const std::shared_ptr<const Pattern> pattern = pattern_for(request);
  const kiln_format format = format_of(request);
  const bool has_wide_offsets = request.at("index") == "i64_offsets";
  if (has_wide_offsets && !has_offsets(format))
    throw UsageError("--index is i64_offsets, but {} has no offsets", name_of(format));
  untyped::Sparse c{format,
                    pattern->rows,
                    pattern->columns,
                    format == kiln_format_ell ? width_of(*pattern) : std::ssize(pattern->entries),
                    nullptr,
                    nullptr,
                    nullptr,
                    type.datatype,
                    has_wide_offsets ? kiln_indextype_i64 : index_type_of(request),
                    index_type_of(request),
                    kiln_index_base_zero,
                    batches};
  c.batch_strides.values = stored_entries(c);
  return {pattern, dense(pattern->rows, k, "a-order"), dense(k, pattern->columns, "b-order"), c, beta};
}

Problem problem_of(const SddmmOperands& operands, const untyped::Sparse& c) {
  constexpr kiln_operation plain = kiln_operation_none;
  return op::problem_of(
      {plain, plain, {}, operands.a, operands.b, {}, c, element_type(c.type).compute().datatype});
}

template <class T>
Expected expect(const SddmmOperands& operands, std::int64_t element, const T* a, const T* b, T old) {
  const auto [batch, place] = std::div(element, stored_entries(operands.c));
  const Entry entry = operands.pattern->entries.begin()[place];
  SumOfProducts<T> sum;
  if (entry == padding_entry) return sum.expected(static_cast<std::size_t>(element), 0, 1, old);
  const Operand left(operands.a, kiln_operation_none);
  const Operand right(operands.b, kiln_operation_none);
  a += batch % operands.a.batches * operands.a.batch_stride + entry.row * left.row_stride;
  b += batch % operands.b.batches * operands.b.batch_stride + entry.column * right.column_stride;
  for (std::int64_t i = 0; i < left.columns; ++i) sum.add(a[i * left.column_stride], b[i * right.row_stride]);
  return sum.expected(static_cast<std::size_t>(element), SddmmOperands::alpha, operands.beta, old);
}

using DenseDescriptor = std::unique_ptr<kiln_dnmat_data, decltype(&kiln_destroy_dnmat_descr)>;

DenseDescriptor describe(const untyped::Dense& matrix) {
  kiln_dnmat_descr made = nullptr;
  check(kiln_create_dnmat_descr(&made, matrix.rows, matrix.columns, matrix.leading_dimension,
                                const_cast<void*>(matrix.values), matrix.type, matrix.order));
  DenseDescriptor descriptor(made, kiln_destroy_dnmat_descr);
  check(kiln_dnmat_set_strided_batch(made, static_cast<int>(matrix.batches), matrix.batch_stride));
  return descriptor;
}

class SddmmWorkload final : public Workload {
 public:
  SddmmWorkload(const Handle& handle, const Request& request, SddmmOperands shapes)
      : Workload(handle),
        handle_(handle),
        operands_(std::move(shapes)),
        given_(operands_.pattern),
        type_(element_type(operands_.c.type)),
        preprocesses_(request.at("preprocess") == "yes"),
        uses_views_(request.at("interface") == "c++") {
    operands_.pattern = arranged(given_, operands_.c.format);
    with_host_type(type_, [this]<class T>(T /*zero*/) { create_values<T>(); });
    upload_indices(*operands_.pattern, operands_.c, arrays_);
    a_ = describe(operands_.a);
    b_ = describe(operands_.b);
    c_ = tuner::describe(operands_.c);
    analyse();
  }

  const SddmmOperands& operands() const { return operands_; }

  Problem problem() const override { return problem_of(operands_, c_->matrix); }

  std::string label() const override {
    const untyped::Sparse& c = operands_.c;
    return fmt::format("{} ({} x {}, {} entries) k={}{}{}{}", given_->name, c.rows, c.columns,
                       given_->entries.size(), operands_.a.columns,
                       c.format == kiln_format_coo ? "" : fmt::format(" {}", name_of(c.format)),
                       c.batches == 1 ? "" : fmt::format(" batch={}", c.batches),
                       operands_.beta == 0 ? "" : fmt::format(" beta={}", operands_.beta));
  }

  Cost cost() const override {
    const untyped::Sparse& c = operands_.c;
    const auto k = static_cast<double>(operands_.a.columns);
    const auto entries = static_cast<double>(given_->entries.size());
    const auto batches = static_cast<double>(c.batches);
    const double vectors = given_->rows_in_use() * static_cast<double>(operands_.a.batches) +
                           given_->columns_in_use() * static_cast<double>(operands_.b.batches);
    const double elements = vectors * k + batches * entries * (operands_.beta == 0 ? 1 : 2);
    const bool has_row_indices = c.format == kiln_format_coo || c.format == kiln_format_coo_aos;
    const std::int64_t indices = stored_entries(c) * (has_row_indices ? 2 : 1);
    const std::int64_t offsets = c.format == kiln_format_csc ? c.columns : c.rows;
    const std::int64_t pattern_bytes = c.batches * indices * index_bytes(c.index_type) +
                                       (has_offsets(c.format) ? offsets * index_bytes(c.outer_type) : 0);
    return {elements * type_.bytes + static_cast<double>(pattern_bytes),
            batches * entries * k * (type_.is_complex ? 8 : 2), type_};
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
      sddmm(handle_, SddmmOperands::alpha, DenseView<T>{operands_.a}, DenseView<T>{operands_.b},
            operands_.beta, SparseView<T>{c_->matrix});
    });
  }

 private:
  void invoke(decltype(kiln_sddmm) function) {
    check(function(handle_.get(), kiln_operation_none, kiln_operation_none, alpha_.data(), a_.get(), b_.get(),
                   beta_.data(), c_.get(), type_.compute().datatype, kiln_sddmm_alg_default, nullptr));
  }

  template <class T>
  void create_values() {
    const untyped::Sparse& c = operands_.c;
    const std::int64_t k = operands_.a.columns;
    const std::int64_t entries = stored_entries(c) * c.batches;
    Random random(2);
    const std::vector<T> a = random_values<T>(operands_.a.batches * c.rows * k, random);
    const std::vector<T> b = random_values<T>(operands_.b.batches * k * c.columns, random);
    // Padding is never written, so it must not start as poison.
    const bool has_old = operands_.beta != 0 || c.format == kiln_format_ell;
    const std::vector<T> old = random_values<T>(has_old ? entries : 0, random);
    const auto offset = reinterpret_cast<std::uintptr_t>(operands_.a.values);
    operands_.a.values = arrays_.add_input("A", std::as_bytes(std::span(a)), offset);
    operands_.b.values = arrays_.add_input("B", std::as_bytes(std::span(b)), offset);
    operands_.c.values =
        arrays_.add_output("C", static_cast<std::size_t>(entries) * sizeof(T), std::as_bytes(std::span(old)));

    // Odd, so that the sample meets every lane; from the end, where a partial block is.
    const std::int64_t spacing =
        std::max(entries * k / most_reference_products, entries / most_reference_elements) | 1;
    reference_ = {&type_, k};
    for (std::int64_t entry = (entries - 1) % spacing; entry >= 0 && entry < entries; entry += spacing)
      reference_.elements.push_back(
          expect(operands_, entry, a.data(), b.data(), has_old ? old.begin()[entry] : T{}));
  }

  const Handle& handle_;
  SddmmOperands operands_;
  /// Before it was arranged for the format.
  std::shared_ptr<const Pattern> given_;
  const ElementType& type_;
  bool preprocesses_;
  bool uses_views_;
  ScalarBytes alpha_ = scalar_bytes(type_, SddmmOperands::alpha);
  ScalarBytes beta_ = scalar_bytes(type_, operands_.beta);
  DenseDescriptor a_{nullptr, kiln_destroy_dnmat_descr};
  DenseDescriptor b_{nullptr, kiln_destroy_dnmat_descr};
  SparseDescriptor c_{nullptr, kiln_destroy_spmat_descr};
};

class SddmmFamily final : public WorkloadFamily {
 public:
  const Operation& operation() const override { return op::operation(); }

  std::vector<Flag> flags() const override {
    return {
        matrix_flag(),
        {"type", "f32", "The element type", element_type_names()},
        {"k", "64", "The length of the dot products"},
        {"format", "coo", "How C is stored", {format_names.begin(), format_names.end()}},
        {"index", "i32", "The index type, or i32 with wider offsets",
         op::operation().traits()[op::trait::index].labels},
        {"batch", "1", "The number of products"},
        {"shared", "none", "The dense operands that all products of a batch share", {"none", "a", "b", "ab"}},
        {"a-order", "row", "How A, rows x k, is stored", {"row", "column"}},
        {"b-order", "column", "How B, k x columns, is stored", {"row", "column"}},
        {"align", "16", "The alignment of A and B, in bytes", {"2", "4", "8", "16"}},
        beta_flag(),
        {"entries", "all", "Cut or repeat the pattern to this many entries"},
        {"preprocess", "yes", "Whether the call is preprocessed", {"yes", "no"}},
        interface_flag()};
  }

  std::unique_ptr<Workload> create(const Handle& handle, const Request& request) const override {
    const DeviceInfo& device = executor_of(handle.get()).device().info();
    PatternSize size = size_for(request);
    Arrays::check_room(operand_bytes(request, size), device);
    SddmmOperands shapes = shapes_for(request);
    // ELL's padding is known only now.
    size.entries = static_cast<double>(stored_entries(shapes.c));
    Arrays::check_room(operand_bytes(request, size), device);
    return std::make_unique<SddmmWorkload>(handle, request, std::move(shapes));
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
                      {"k", std::to_string(k > 0 ? k : op::longest_k(problem))},
                      {"format", label_of(problem, op::trait::format)},
                      {"entries", problem[op::trait::format] == op::ell ? std::to_string(entries) : "all"},
                      {"batch", std::to_string(noted(sample, "batch", 1 + problem[op::trait::batches]))},
                      {"shared", sample.contains("shared") ? sample.at("shared") : "none"},
                      {"index", label_of(problem, op::trait::index)},
                      {"a-order", problem[op::trait::a] == op::contiguous ? "row" : "column"},
                      {"b-order", problem[op::trait::b] == op::contiguous ? "column" : "row"},
                      {"align", std::to_string(is_strided ? 16 : problem[op::trait::align])},
                      {"preprocess", problem[op::trait::pattern] == op::unknown ? "no" : "yes"}});
  }

  std::vector<Request> edges(const Problem& problem, const Request& request) const override {
    const ElementType& type = element_type_at(problem[op::trait::type]);
    const std::int64_t k_step =
        std::max(problem[op::trait::align] / type.bytes, problem[op::trait::k_factor]);
    const std::int64_t k = problem[op::trait::k];
    const std::int64_t entries = problem[op::trait::entries];
    // The last bucket has no end, so the request may lie beyond its name.
    const std::int64_t most_k = std::max(op::longest_k(problem), whole_number(request, "k", 0, longest_k));
    const auto at = [&](std::int64_t edge_k, std::int64_t edge_entries, const char* beta) {
      Request edge = request;
      edge["k"] = std::to_string(edge_k);
      edge["entries"] = std::to_string(edge_entries);
      edge["beta"] = beta;
      return edge;
    };
    // One short of the bucket's end leaves a partial block.
    const std::int64_t batches = batches_of(request);
    return {at(round_up(op::k_buckets.smallest_in(k), k_step),
               divide_up(op::entry_buckets.smallest_in(entries), batches), "0.5"),
            at(most_k, std::max<std::int64_t>((entries - 1) / batches, 1), "0")};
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
