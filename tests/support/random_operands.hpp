// What the property tests draw their calls from. Operands are small integers, so every sum must be exact.
#pragma once

#include <rapidcheck.h>

#include <cstring>
#include <limits>
#include <random>

#include "runtime/engine/space.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/workloads/values.hpp"

namespace kiln::test {

using Number = std::complex<double>;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline int between(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

template <class Choices>
auto any_of(const Choices& choices) {
  return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
}

template <class T>
T one_of(std::initializer_list<T> choices) {
  return any_of(choices);
}

/// As an element of the type holds it.
inline Number rounded(const ElementType& type, Number value) {
  return tuner::with_host_type(
      type, [&]<class T>(T /*zero*/) { return Number(tuner::widen(tuner::narrow<T>(value))); });
}

/// Values of any element type on the device. It keeps a copy, and may start off an aligned address.
class Array {
 public:
  Array(const Handle& handle, const ElementType& type, std::vector<Number> values, std::size_t offset)
      : handle_(handle), type_(type), values_(values.size()), offset_(offset) {
    upload(std::move(values));
  }

  /// As many as it has.
  void upload(std::vector<Number> values) {
    values_ = std::move(values);
    std::vector<char> bytes(memory_.size());
    tuner::with_host_type(type_, [&]<class T>(T /*zero*/) {
      for (std::size_t i = 0; i < values_.size(); ++i) {
        const T element = tuner::narrow<T>(values_[i]);
        std::memcpy(&bytes[offset_ + i * sizeof(T)], &element, sizeof(T));
        values_[i] = tuner::widen(element);
      }
    });
    memory_.upload(handle_, bytes);
  }

  void* data(std::int64_t element = 0) { return memory_.data() + offset_ + element * type_.bytes; }
  const std::vector<Number>& values() const { return values_; }

  std::vector<Number> download() const {
    const std::vector<char> bytes = memory_.download(handle_);
    std::vector<Number> values(values_.size());
    tuner::with_host_type(type_, [&]<class T>(T /*zero*/) {
      const auto* first = reinterpret_cast<const T*>(bytes.data() + offset_);
      std::transform(first, first + values.size(), values.begin(), tuner::widen<T>);
    });
    return values;
  }

 private:
  const Handle& handle_;
  const ElementType& type_;
  std::vector<Number> values_;
  std::size_t offset_;
  Buffer<char> memory_{handle_, offset_ + values_.size() * static_cast<std::size_t>(type_.bytes)};
};

struct DenseOperand {
  kiln_operation operation;
  untyped::Dense matrix;
  Array array;

  /// Of an element of op(matrix).
  std::size_t place(int row, int column) const {
    if (operation != kiln_operation_none) std::swap(row, column);
    if (matrix.order == kiln_order_column) std::swap(row, column);
    return static_cast<std::size_t>(row * matrix.leading_dimension + column);
  }

  Number at(int row, int column, int batch = 0) const {
    const Number value =
        array.values()[place(row, column) + static_cast<std::size_t>(batch * matrix.batch_stride)];
    return operation == kiln_operation_conjugate_transpose ? std::conj(value) : value;
  }
};

class RandomOperands {
 protected:
  explicit RandomOperands(const ElementType& type) : type_(type) {}

  static kiln_operation any_operation() {
    return one_of({kiln_operation_none, kiln_operation_transpose, kiln_operation_conjugate_transpose});
  }

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

  std::vector<Number> integers(std::size_t count) {
    std::vector<Number> values(count);
    for (Number& value : values) value = {below(9) - 4.0, below(9) - 4.0};
    return values;
  }

  Array array(std::vector<Number> values) const { return array(std::move(values), type_); }

  Array array(std::vector<Number> values, const ElementType& type) const {
    return {handle_, type, std::move(values),
            static_cast<std::size_t>(is_tidy_ ? 0 : between(0, 3) * type.alignment())};
  }

  /// Alpha, then beta.
  Array factors() const {
    return array({one_of<Number>({1, 1, {-2, 3}, {-2, 3}, {0.5, 1}, {0.5, 1}, 0}),
                  one_of<Number>({0, 0, 1, {0.5, -2}})},
                 type_.compute());
  }

  /// `by_rows` and the shape are those of op(matrix). Without `content`, it holds random integers.
  DenseOperand dense(int rows, int columns, kiln_operation operation, bool by_rows, Number padding,
                     std::optional<Number> content = {}, int batches = 1) {
    const int inner = by_rows ? columns : rows;
    const int lines = by_rows ? rows : columns;
    const int outer = batches * lines;
    const int leading = inner + (is_tidy_ ? 8 * between(0, 1) : between(0, 3));
    // The array ends with its last element, so that reading on shows.
    std::vector<Number> values =
        integers(static_cast<std::size_t>(inner * outer == 0 ? 0 : (outer - 1) * leading + inner));
    for (int i = 0; i < std::ssize(values); ++i) {
      Number& value = values[static_cast<std::size_t>(i)];
      value = i % leading >= inner ? padding : content.value_or(value);
    }
    Array stored = array(values);
    if (operation != kiln_operation_none) std::swap(rows, columns);
    const kiln_order order =
        by_rows == (operation == kiln_operation_none) ? kiln_order_row : kiln_order_column;
    const int batch_stride = batches > 1 ? lines * leading : 0;
    return {operation,
            {rows, columns, leading, stored.data(), type_.datatype, order, batches, batch_stride},
            std::move(stored)};
  }

  Buffer<char> indices(const std::vector<int>& from_zero) const { return indices(from_zero, index_type_); }

  Buffer<char> indices(const std::vector<int>& from_zero, kiln_indextype type) const {
    std::vector<char> bytes;
    for (const std::int64_t counted : from_zero) {
      const std::int64_t index = counted + base_;
      std::copy_n(reinterpret_cast<const char*>(&index), index_bytes(type), std::back_inserter(bytes));
    }
    return {handle_, bytes};
  }

  Space space_of(const Problem& problem) const {
    return {problem, executor(handle_).device().info().architecture};
  }

  /// Makes calls use the config.
  void force(const Space& space, const Config& config) {
    RC_LOG() << space.operation().to_text(space.problem()) << ": " << space.operation().to_text(config);
    variant_ = {
        space.problem(), {config, ConfigSource::given}, executor(handle_).load(space.kernels(config))};
    executor(handle_).force(&variant_);
  }

  Handle handle_;
  const ElementType& type_;
  const kiln_index_base base_ = one_of({kiln_index_base_zero, kiln_index_base_one});
  const kiln_indextype index_type_ = one_of({kiln_indextype_i32, kiln_indextype_i64});
  /// Aligned and evenly padded, which is what lets a config use vectors.
  const bool is_tidy_ = between(0, 2) != 0;

 private:
  std::mt19937 random_{*rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<unsigned>()))};
  Variant variant_{};
};

}  // namespace kiln::test
