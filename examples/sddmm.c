/* Scores the edges of a small graph: each edge (i, j) gets the dot product of two nodes' features. */
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

static void check(kiln_status status) {
  if (status == kiln_status_success) return;
  fprintf(stderr, "%s: %s\n", kiln_get_status_name(status), kiln_last_error());
  exit(1);
}

static void* to_device(kiln_handle handle, const void* values, size_t bytes) {
  void* memory = nullptr;
  check(kiln_malloc(handle, &memory, bytes));
  check(kiln_memcpy(handle, memory, values, bytes));
  return memory;
}

int main(void) {
  const float features[] = {1, 2, 3, 4, 5, 6}; /* 3 nodes, 2 features each */
  const int32_t from[] = {0, 0, 1};
  const int32_t to[] = {1, 2, 2};
  float scores[] = {0, 0, 0};
  const float alpha = 1;
  const float beta = 0;

  kiln_handle handle = nullptr;
  check(kiln_create_handle(&handle));
  void* device_features = to_device(handle, features, sizeof(features));
  void* device_from = to_device(handle, from, sizeof(from));
  void* device_to = to_device(handle, to, sizeof(to));
  void* device_scores = to_device(handle, scores, sizeof(scores));

  kiln_dnmat_descr nodes = nullptr;
  kiln_spmat_descr edges = nullptr;
  check(kiln_create_dnmat_descr(&nodes, 3, 2, 2, device_features, kiln_datatype_f32_r, kiln_order_row));
  check(kiln_create_coo_descr(&edges, 3, 3, 3, device_from, device_to, device_scores, kiln_indextype_i32,
                              kiln_index_base_zero, kiln_datatype_f32_r));
  check(kiln_sddmm(handle, kiln_operation_none, kiln_operation_transpose, &alpha, nodes, nodes, &beta, edges,
                   kiln_datatype_f32_r, kiln_sddmm_alg_default, nullptr));

  check(kiln_memcpy(handle, scores, device_scores, sizeof(scores)));
  for (int i = 0; i < 3; ++i) printf("%g\n", scores[i]); /* 11, 17, 39 */

  check(kiln_destroy_spmat_descr(edges));
  check(kiln_destroy_dnmat_descr(nodes));
  check(kiln_free(handle, device_scores));
  check(kiln_free(handle, device_to));
  check(kiln_free(handle, device_from));
  check(kiln_free(handle, device_features));
  check(kiln_destroy_handle(handle));
  return 0;
}
