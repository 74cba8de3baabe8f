#include "runtime/api/boundary.hpp"

using namespace kiln;

namespace {

template <class Enum>
kiln_status set(kiln_mat_descr descr, Enum kiln_mat_data::* field, Enum value, Enum last, const char* type) {
  return as_status([&] {
    kiln_mat_data& data = required(descr, "descr");
    check_enumerator(value, last, type);
    data.*field = value;
  });
}

kiln_mat_data or_default(const kiln_mat_data* descr) { return descr ? *descr : kiln_mat_data(); }

}  // namespace

kiln_status kiln_create_mat_descr(kiln_mat_descr* descr) {
  return as_status([&] {
    kiln_mat_descr& result = required(descr, "descr");
    result = new kiln_mat_data;
  });
}

kiln_status kiln_copy_mat_descr(kiln_mat_descr dest, const kiln_mat_data* src) {
  return as_status([&] { required(dest, "dest") = required(src, "src"); });
}

kiln_status kiln_destroy_mat_descr(kiln_mat_descr descr) {
  delete descr;
  return kiln_status_success;
}

kiln_status kiln_set_mat_index_base(kiln_mat_descr descr, kiln_index_base base) {
  return set(descr, &kiln_mat_data::base, base, kiln_index_base_one, "kiln_index_base");
}

kiln_status kiln_set_mat_type(kiln_mat_descr descr, kiln_matrix_type type) {
  return set(descr, &kiln_mat_data::type, type, kiln_matrix_type_triangular, "kiln_matrix_type");
}

kiln_status kiln_set_mat_storage_mode(kiln_mat_descr descr, kiln_storage_mode storage_mode) {
  return set(descr, &kiln_mat_data::storage_mode, storage_mode, kiln_storage_mode_unsorted,
             "kiln_storage_mode");
}

kiln_status kiln_set_mat_fill_mode(kiln_mat_descr descr, kiln_fill_mode fill_mode) {
  return set(descr, &kiln_mat_data::fill_mode, fill_mode, kiln_fill_mode_upper, "kiln_fill_mode");
}

kiln_status kiln_set_mat_diag_type(kiln_mat_descr descr, kiln_diag_type diag_type) {
  return set(descr, &kiln_mat_data::diag_type, diag_type, kiln_diag_type_unit, "kiln_diag_type");
}

kiln_fill_mode kiln_get_mat_fill_mode(const kiln_mat_data* descr) { return or_default(descr).fill_mode; }
kiln_diag_type kiln_get_mat_diag_type(const kiln_mat_data* descr) { return or_default(descr).diag_type; }
kiln_index_base kiln_get_mat_index_base(const kiln_mat_data* descr) { return or_default(descr).base; }
kiln_matrix_type kiln_get_mat_type(const kiln_mat_data* descr) { return or_default(descr).type; }
kiln_storage_mode kiln_get_mat_storage_mode(const kiln_mat_data* descr) {
  return or_default(descr).storage_mode;
}
