// What the entry points of dense and sparse descriptors share.
#pragma once

#include <functional>

#include "runtime/api/boundary.hpp"
#include "runtime/ops/sparse.hpp"

namespace kiln::descriptors {

inline void check_matrix(const untyped::Dense& matrix) { check_dense_batch(matrix, "the dense matrix"); }
inline void check_matrix(const untyped::Sparse& matrix) { check_sparse(matrix, "the sparse matrix"); }

template <class Data, class Matrix>
kiln_status create(Data** descr, const Matrix& matrix) {
  return as_status([&] {
    Data*& result = required(descr, "descr");
    check_matrix(matrix);
    result = new Data{matrix};
  });
}

template <class Data>
kiln_status destroy(const Data* descr) {
  return as_status([&] { delete &required(descr, "descr"); });
}

/// Leaves the descriptor as it was if the changed matrix is invalid.
template <class Data, class Change>
kiln_status update(Data* descr, Change change) {
  return as_status([&] {
    auto matrix = required(descr, "descr").matrix;
    change(matrix);
    check_matrix(matrix);
    descr->matrix = matrix;
  });
}

template <class Value, class Field>
struct Output {
  Value* destination;
  Field field;
};

template <class Value, class Field>
Output(Value*, Field) -> Output<Value, Field>;

template <class Value>
void assign(Value& destination, const auto& value) {
  destination = static_cast<Value>(value);
}

/// Only the getters of mutable descriptors ask for this.
inline void assign(void*& destination, const void* const& value) { destination = const_cast<void*>(value); }

/// Writes all of the outputs or none.
template <class Data, class... Outputs>
kiln_status get(const Data* descr, Outputs... outputs) {
  return as_status([&] {
    const auto& matrix = required(descr, "descr").matrix;
    (require_pointer(static_cast<const void*>(outputs.destination), "an output"), ...);
    (assign(*outputs.destination, std::invoke(outputs.field, matrix)), ...);
  });
}

}  // namespace kiln::descriptors
