#include "runtime/api/boundary.hpp"
#include "runtime/ops/operands.hpp"

using namespace kiln;
using untyped::Dense;
using untyped::Sparse;

namespace {

void check_matrix(const Dense& matrix) { check_dense(matrix, "the dense matrix"); }
void check_matrix(const Sparse& matrix) { check_sparse(matrix, "the sparse matrix"); }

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

void assign(auto& destination, const auto& value) { destination = value; }
/// Only the getters of mutable descriptors ask for this.
void assign(void*& destination, const void* const& value) { destination = const_cast<void*>(value); }

/// Writes all of the outputs or none.
template <class Data, class... Outputs>
kiln_status get(const Data* descr, Outputs... outputs) {
  return as_status([&] {
    const auto& matrix = required(descr, "descr").matrix;
    (require_pointer(static_cast<const void*>(outputs.destination), "an output"), ...);
    (assign(*outputs.destination, matrix.*outputs.field), ...);
  });
}

template <class Void>
kiln_status get_dense(kiln_const_dnmat_descr descr, int64_t* rows, int64_t* cols, int64_t* ld, Void** values,
                      kiln_datatype* data_type, kiln_order* order) {
  return get(descr, Output{rows, &Dense::rows}, Output{cols, &Dense::columns},
             Output{ld, &Dense::leading_dimension}, Output{values, &Dense::values},
             Output{data_type, &Dense::type}, Output{order, &Dense::order});
}

template <class Void>
kiln_status get_coo(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, Void** row_ind,
                    Void** col_ind, Void** values, kiln_indextype* idx_type, kiln_index_base* idx_base,
                    kiln_datatype* data_type) {
  return get(descr, Output{rows, &Sparse::rows}, Output{cols, &Sparse::columns},
             Output{nnz, &Sparse::entries}, Output{row_ind, &Sparse::row_indices},
             Output{col_ind, &Sparse::column_indices}, Output{values, &Sparse::values},
             Output{idx_type, &Sparse::index_type}, Output{idx_base, &Sparse::base},
             Output{data_type, &Sparse::type});
}

}  // namespace

kiln_status kiln_create_dnmat_descr(kiln_dnmat_descr* descr, int64_t rows, int64_t cols, int64_t ld,
                                    void* values, kiln_datatype data_type, kiln_order order) {
  return create(descr, Dense{rows, cols, ld, values, data_type, order});
}

kiln_status kiln_create_const_dnmat_descr(kiln_const_dnmat_descr* descr, int64_t rows, int64_t cols,
                                          int64_t ld, const void* values, kiln_datatype data_type,
                                          kiln_order order) {
  return create(descr, Dense{rows, cols, ld, values, data_type, order});
}

kiln_status kiln_destroy_dnmat_descr(kiln_const_dnmat_descr descr) { return destroy(descr); }

kiln_status kiln_dnmat_get(kiln_dnmat_descr descr, int64_t* rows, int64_t* cols, int64_t* ld, void** values,
                           kiln_datatype* data_type, kiln_order* order) {
  return get_dense(descr, rows, cols, ld, values, data_type, order);
}

kiln_status kiln_const_dnmat_get(kiln_const_dnmat_descr descr, int64_t* rows, int64_t* cols, int64_t* ld,
                                 const void** values, kiln_datatype* data_type, kiln_order* order) {
  return get_dense(descr, rows, cols, ld, values, data_type, order);
}

kiln_status kiln_dnmat_get_values(kiln_dnmat_descr descr, void** values) {
  return get(descr, Output{values, &Dense::values});
}

kiln_status kiln_const_dnmat_get_values(kiln_const_dnmat_descr descr, const void** values) {
  return get(descr, Output{values, &Dense::values});
}

kiln_status kiln_dnmat_set_values(kiln_dnmat_descr descr, void* values) {
  return update(descr, [&](Dense& matrix) { matrix.values = values; });
}

kiln_status kiln_create_coo_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
                                  void* row_ind, void* col_ind, void* values, kiln_indextype idx_type,
                                  kiln_index_base idx_base, kiln_datatype data_type) {
  return create(descr, Sparse{rows, cols, nnz, row_ind, col_ind, values, data_type, idx_type, idx_base});
}

kiln_status kiln_create_const_coo_descr(kiln_const_spmat_descr* descr, int64_t rows, int64_t cols,
                                        int64_t nnz, const void* row_ind, const void* col_ind,
                                        const void* values, kiln_indextype idx_type, kiln_index_base idx_base,
                                        kiln_datatype data_type) {
  return create(descr, Sparse{rows, cols, nnz, row_ind, col_ind, const_cast<void*>(values), data_type,
                              idx_type, idx_base});
}

kiln_status kiln_destroy_spmat_descr(kiln_const_spmat_descr descr) { return destroy(descr); }

kiln_status kiln_coo_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, void** row_ind,
                         void** col_ind, void** values, kiln_indextype* idx_type, kiln_index_base* idx_base,
                         kiln_datatype* data_type) {
  return get_coo(descr, rows, cols, nnz, row_ind, col_ind, values, idx_type, idx_base, data_type);
}

kiln_status kiln_const_coo_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                               const void** row_ind, const void** col_ind, const void** values,
                               kiln_indextype* idx_type, kiln_index_base* idx_base,
                               kiln_datatype* data_type) {
  return get_coo(descr, rows, cols, nnz, row_ind, col_ind, values, idx_type, idx_base, data_type);
}

kiln_status kiln_coo_set_pointers(kiln_spmat_descr descr, void* row_ind, void* col_ind, void* values) {
  return update(descr, [&](Sparse& matrix) {
    matrix.row_indices = row_ind;
    matrix.column_indices = col_ind;
    matrix.values = values;
  });
}

kiln_status kiln_spmat_get_size(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz) {
  return get(descr, Output{rows, &Sparse::rows}, Output{cols, &Sparse::columns},
             Output{nnz, &Sparse::entries});
}

kiln_status kiln_spmat_get_format(kiln_const_spmat_descr descr, kiln_format* format) {
  return as_status([&] {
    require_pointer(descr, "descr");
    required(format, "format") = kiln_format_coo;
  });
}

kiln_status kiln_spmat_get_index_base(kiln_const_spmat_descr descr, kiln_index_base* idx_base) {
  return get(descr, Output{idx_base, &Sparse::base});
}

kiln_status kiln_spmat_get_values(kiln_spmat_descr descr, void** values) {
  return get(descr, Output{values, &Sparse::values});
}

kiln_status kiln_const_spmat_get_values(kiln_const_spmat_descr descr, const void** values) {
  return get(descr, Output{values, &Sparse::values});
}

kiln_status kiln_spmat_set_values(kiln_spmat_descr descr, void* values) {
  return update(descr, [&](Sparse& matrix) { matrix.values = values; });
}

kiln_status kiln_spmat_get_nnz(kiln_const_spmat_descr descr, int64_t* nnz) {
  return get(descr, Output{nnz, &Sparse::entries});
}

kiln_status kiln_spmat_set_nnz(kiln_spmat_descr descr, int64_t nnz) {
  // The arrays may be set next, so they are checked when they are used.
  return as_status([&] {
    Sparse& matrix = required(descr, "descr").matrix;
    if (nnz < 0) fail(kiln_status_invalid_size, "nnz is {}, a negative size", nnz);
    matrix.entries = nnz;
  });
}
