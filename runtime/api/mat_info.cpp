#include "runtime/api/mat_info.hpp"

#include "runtime/api/boundary.hpp"

using namespace kiln;

kiln_status kiln_create_mat_info(kiln_mat_info* info) {
  return as_status([&] {
    kiln_mat_info& result = required(info, "info");
    result = new kiln_mat_info_data;
  });
}

kiln_status kiln_copy_mat_info(kiln_mat_info dest, const kiln_mat_info_data* src) {
  return as_status([&] { required(dest, "dest").copy_from(required(src, "src")); });
}

kiln_status kiln_destroy_mat_info(kiln_mat_info info) {
  delete info;
  return kiln_status_success;
}
