/* rocSPARSE turns row indices into offsets, and kiln multiplies by that matrix, on one stream. */
#include <hip/hip_runtime_api.h>
#include <kiln/kiln.h>
#include <rocsparse/rocsparse.h>
#include <stdio.h>
#include <stdlib.h>

/* Success is 0 in all three libraries. */
#define CHECK(call)                            \
  if ((call) != 0) {                           \
    fprintf(stderr, "%s has failed\n", #call); \
    exit(1);                                   \
  }

static void* to_device(const void* values, size_t bytes) {
  void* memory = nullptr;
  CHECK(hipMalloc(&memory, bytes))
  CHECK(hipMemcpy(memory, values, bytes, hipMemcpyHostToDevice))
  return memory;
}

int main(void) {
  const float one = 1;
  const float zero = 0;
  float product[2] = {0};
  int* rows = to_device((int[]){0, 0, 1}, 3 * sizeof(int));
  int* columns = to_device((int[]){0, 1, 1}, 3 * sizeof(int));
  int* offsets = to_device((int[]){0, 0, 0}, 3 * sizeof(int));
  float* values = to_device((float[]){1, 2, 3}, 3 * sizeof(float));
  float* x = to_device((float[]){10, 100}, 2 * sizeof(float));
  float* y = to_device(product, sizeof(product));
  hipStream_t stream = nullptr;
  rocsparse_handle vendor = nullptr;
  kiln_handle handle = nullptr;
  kiln_mat_descr descr = nullptr;
  CHECK(hipStreamCreate(&stream))
  CHECK(rocsparse_create_handle(&vendor))
  CHECK(kiln_create_handle(&handle))
  CHECK(kiln_create_mat_descr(&descr))

  CHECK(rocsparse_set_stream(vendor, stream))
  CHECK(kiln_set_stream(handle, stream))
  CHECK(rocsparse_coo2csr(vendor, rows, 3, 2, offsets, rocsparse_index_base_zero))
  CHECK(kiln_sbsrmm(handle, kiln_direction_row, kiln_operation_none, kiln_operation_none, 2, 1, 2, 3, &one,
                    descr, values, offsets, columns, 1, x, 2, &zero, y, 2))
  CHECK(hipMemcpyAsync(product, y, sizeof(product), hipMemcpyDeviceToHost, stream))
  CHECK(hipStreamSynchronize(stream))

  printf("%g\n%g\n", product[0], product[1]); /* 210, 300 */
  return 0;
}
