// What the entry points of both interfaces share.
#pragma once

#include <kiln/kiln.h>

#include <kiln/untyped.hpp>

#include "runtime/engine/executor.hpp"
#include "runtime/support/error.hpp"

struct kiln_handle_data {
  kiln::Executor executor;
  kiln_pointer_mode pointer_mode = kiln_pointer_mode_host;
};

struct kiln_mat_data {
  kiln_index_base base = kiln_index_base_zero;
  kiln_matrix_type type = kiln_matrix_type_general;
  kiln_storage_mode storage_mode = kiln_storage_mode_sorted;
  kiln_fill_mode fill_mode = kiln_fill_mode_lower;
  kiln_diag_type diag_type = kiln_diag_type_non_unit;
};

struct kiln_dnmat_data {
  kiln::untyped::Dense matrix;
};

struct kiln_spmat_data {
  kiln::untyped::Sparse matrix;
};

namespace kiln {

/// Call it in a catch block. It keeps the cause for `kiln_last_error`.
kiln_status status_of_current_exception() noexcept;

/// No exception may cross into C.
template <class Action>
kiln_status as_status(Action action) noexcept {
  try {
    action();
    return kiln_status_success;
  } catch (...) {
    return status_of_current_exception();
  }
}

inline kiln_handle_data& data_of(kiln_handle handle) {
  if (!handle) fail(kiln_status_invalid_handle, "the handle is null");
  return *handle;
}

inline Executor& executor_of(kiln_handle handle) { return data_of(handle).executor; }

template <class T>
T& required(T* pointer, const char* name) {
  require_pointer(static_cast<const void*>(pointer), name);
  return *pointer;
}

inline void require_general(const kiln_mat_data& descr) {
  if (descr.type != kiln_matrix_type_general)
    fail(kiln_status_not_implemented, "A has the matrix type {}, but must be general",
         std::to_underlying(descr.type));
}

}  // namespace kiln
