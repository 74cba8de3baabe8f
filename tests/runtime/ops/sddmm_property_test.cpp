// Random calls under random legal configs. Operands are small integers, so every type must be exact.
#include <rapidcheck.h>

#include <complex>
#include <limits>
#include <random>

#include "runtime/engine/space.hpp"
#include "runtime/ops/operands.hpp"
#include "runtime/ops/sddmm.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/workloads/reference.hpp"

namespace kiln::test {
namespace {

using Number = std::complex<double>;

int between(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
}

/// Values of any element type on the device. It keeps a copy, and may start off an aligned address.
class Array {
 public:
  Array(const Handle& handle, const ElementType& type, std::vector<Number> values, std::size_t offset)
      : handle_(handle), type_(type), values_(std::move(values)), offset_(offset) {
    if (!type.is_complex)
      for (Number& value : values_) value.imag(0);
    memory_.upload(handle, bytes_for(values_));
  }

  void* data() { return memory_.data() + offset_; }
  const std::vector<Number>& values() const { return values_; }

  std::vector<Number> download() const {
    const std::vector<char> bytes = memory_.download(handle_);
    return tuner::with_host_type(type_, [&]<class T>(T /*zero*/) {
      const auto* first = reinterpret_cast<const T*>(bytes.data() + offset_);
      return std::vector<Number>(first, first + values_.size());
    });
  }

 private:
  std::vector<char> bytes_for(const std::vector<Number>& values) const {
    std::vector<char> bytes(offset_);
    const auto add = [&](auto part) {
      bytes.insert(bytes.end(), reinterpret_cast<char*>(&part), reinterpret_cast<char*>(&part + 1));
    };
    for (const Number value : values)
      for (const double part :
           type_.is_complex ? std::vector{value.real(), value.imag()} : std::vector{value.real()})
        type_.alignment() == sizeof(float) ? add(static_cast<float>(part)) : add(part);
    return bytes;
  }

  const Handle& handle_;
  const ElementType& type_;
  std::vector<Number> values_;
  std::size_t offset_;
  Buffer<char> memory_{handle_, offset_ + values_.size() * static_cast<std::size_t>(type_.bytes)};
};

class RandomCall {
 public:
  void check() {
    const int rows = between(1, 40);
    const int columns = between(1, 40);
    const int k = one_of({between(0, 9), 4 * between(1, 40), between(10, 300),
                          one_of({32, 64, 128, 256, 512}), 4 * between(256, 600)});
    Operand a = operand(rows, k, true);
    Operand b = operand(k, columns, false);

    const auto base = one_of({kiln_index_base_zero, kiln_index_base_one});
    const auto index_type = one_of({kiln_indextype_i32, kiln_indextype_i64});
    const std::vector<std::pair<int, int>> entries = random_entries(rows, columns, k);
    const Buffer<char> row_indices = indices(entries, &std::pair<int, int>::first, base, index_type);
    const Buffer<char> column_indices = indices(entries, &std::pair<int, int>::second, base, index_type);
    Array scalars = array({one_of<Number>({1, {-2, 3}, {0.5, 1}, 0}), one_of<Number>({0, 0, 1, {0.5, -2}})});
    const Number alpha = scalars.values()[0];
    const Number beta = scalars.values()[1];
    std::vector<Number> old = integers(entries.size());
    for (std::size_t i = 0; i < old.size(); ++i)
      if (beta == 0.0 && !is_padding(entries[i])) old[i] = std::numeric_limits<double>::quiet_NaN();
    Array values = array(old);

    untyped::Sparse c{rows,
                      columns,
                      std::ssize(entries),
                      row_indices.data(),
                      column_indices.data(),
                      values.data(),
                      type_.datatype,
                      index_type,
                      base};
    if (between(0, 3) == 0) untyped::sddmm_preprocess(handle_.get(), c);
    const untyped::Sddmm call{
        a.operation, b.operation,   {scalars.data(), true},
        a.matrix,    b.matrix,      {static_cast<char*>(scalars.data()) + type_.bytes, true},
        c,           type_.datatype};
    const Variant variant = random_variant(ops::sddmm::problem_of(call));
    executor(handle_).force(&variant);
    untyped::sddmm(handle_.get(), call);

    std::vector<Number> expected = values.values();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (is_padding(entries[i])) continue;
      Number sum = 0;
      for (int j = 0; j < k; ++j) sum += a.at(entries[i].first, j) * b.at(j, entries[i].second);
      expected[i] = alpha * sum + (beta == 0.0 ? 0 : beta * expected[i]);
    }
    RC_ASSERT(values.download() == expected);
  }

 private:
  struct Operand {
    kiln_operation operation;
    untyped::Dense matrix;
    Array array;

    /// Of op(matrix).
    Number at(int row, int column) const {
      if (operation != kiln_operation_none) std::swap(row, column);
      if (matrix.order == kiln_order_column) std::swap(row, column);
      const Number value = array.values()[static_cast<std::size_t>(row * matrix.leading_dimension + column)];
      return operation == kiln_operation_conjugate_transpose ? std::conj(value) : value;
    }
  };

  static bool is_padding(std::pair<int, int> entry) { return entry.first < 0 || entry.second < 0; }
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

  std::vector<Number> integers(std::size_t count) {
    std::vector<Number> values(count);
    for (Number& value : values) value = {below(9) - 4.0, below(9) - 4.0};
    return values;
  }

  Array array(std::vector<Number> values) {
    return {handle_, type_, std::move(values),
            static_cast<std::size_t>(is_tidy_ ? 0 : between(0, 3) * type_.alignment())};
  }

  Operand operand(int rows, int columns, bool k_runs_along_rows) {
    const auto operation =
        one_of({kiln_operation_none, kiln_operation_transpose, kiln_operation_conjugate_transpose});
    const bool is_contiguous = between(0, 3) != 0;
    const bool by_rows = (k_runs_along_rows == (operation == kiln_operation_none)) == is_contiguous;
    if (operation != kiln_operation_none) std::swap(rows, columns);
    const int inner = by_rows ? columns : rows;
    const int outer = by_rows ? rows : columns;
    const int leading = inner + (is_tidy_ ? 4 * between(0, 1) : between(0, 3));
    // The array ends with its last element, and its padding is NaN, so that reading either shows.
    std::vector<Number> values =
        integers(static_cast<std::size_t>(std::max(outer - 1L, 0L) * leading + inner));
    for (int i = 0; i < std::ssize(values); ++i)
      if (i % leading >= inner)
        values[static_cast<std::size_t>(i)] = std::numeric_limits<double>::quiet_NaN();
    Array stored = array(values);
    return {
        operation,
        {rows, columns, leading, stored.data(), type_.datatype, by_rows ? kiln_order_row : kiln_order_column},
        std::move(stored)};
  }

  std::vector<std::pair<int, int>> random_entries(int rows, int columns, int k) {
    std::vector<std::pair<int, int>> entries(static_cast<std::size_t>(between(1, k > 64 ? 300 : 2500)));
    for (auto& entry : entries) entry = {below(rows), below(columns)};
    if (between(0, 2) != 0) std::ranges::sort(entries);
    if (between(0, 2) == 0)
      for (auto& entry : entries)
        if (below(8) == 0) (below(2) == 0 ? entry.first : entry.second) = -2;
    return entries;
  }

  Buffer<char> indices(const std::vector<std::pair<int, int>>& entries, int std::pair<int, int>::* part,
                       kiln_index_base base, kiln_indextype type) const {
    std::vector<char> bytes;
    for (const auto& entry : entries) {
      const std::int64_t index = entry.*part + base;
      std::copy_n(reinterpret_cast<const char*>(&index), index_bytes(type), std::back_inserter(bytes));
    }
    return {handle_, bytes};
  }

  Variant random_variant(Problem problem) const {
    const Operation& operation = *problem.operation;
    const Architecture& architecture = executor(handle_).device().info().architecture;
    RC_ASSERT(operation.allows(problem, architecture, operation.default_config(problem, architecture)));
    // Long walks are legal only for many entries, but must be right for any number.
    problem.traits[ops::sddmm::trait::entries] = ops::sddmm::entry_buckets.last;
    const std::vector<Config> configs = Space(problem, architecture).configs();
    const Config& config =
        configs[static_cast<std::size_t>(between(0, static_cast<int>(configs.size()) - 1))];
    RC_LOG() << operation.to_text(problem) << ": " << operation.to_text(config);
    return {
        problem, {config, ConfigSource::given}, executor(handle_).load(operation.kernels(problem, config))};
  }

  Handle handle_;
  std::mt19937 random_{*rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<unsigned>()))};
  const ElementType& type_ = element_types[static_cast<std::size_t>(between(0, 3))];
  /// Aligned and evenly padded, which is what lets a config use vectors.
  bool is_tidy_ = between(0, 2) != 0;
};

class SddmmProperty : public EachWave {};
KILN_FOR_EACH_WAVE(SddmmProperty);

TEST_P(SddmmProperty, EveryLegalConfigMatchesTheReference) {
  const ScopedVariable cache("KILN_CACHE", "off");
  EXPECT_TRUE(rc::check([] { RandomCall().check(); }));
}

}  // namespace
}  // namespace kiln::test
