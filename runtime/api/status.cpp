#include <algorithm>
#include <new>

#include "runtime/api/boundary.hpp"

namespace {

/// Not a std::string, which would be gone by the time static destructors run.
thread_local char last_error[4096];

struct StatusText {
  kiln_status status;
  const char* name;
  const char* description;
};

constexpr StatusText status_texts[] = {
    {kiln_status_success, "kiln_status_success", "success"},
    {kiln_status_invalid_handle, "kiln_status_invalid_handle", "the handle is null"},
    {kiln_status_not_implemented, "kiln_status_not_implemented",
     "this combination of arguments is not supported"},
    {kiln_status_invalid_pointer, "kiln_status_invalid_pointer", "a pointer is null or misaligned"},
    {kiln_status_invalid_size, "kiln_status_invalid_size", "a size is negative, too small or does not match"},
    {kiln_status_memory_error, "kiln_status_memory_error", "out of host or device memory"},
    {kiln_status_internal_error, "kiln_status_internal_error", "the GPU runtime or the system failed"},
    {kiln_status_invalid_value, "kiln_status_invalid_value",
     "an enumerator, index or setting is out of range"},
    {kiln_status_zero_pivot, "kiln_status_zero_pivot", "a diagonal element is zero or missing"},
    {kiln_status_not_initialized, "kiln_status_not_initialized", "a required earlier step is missing"},
    {kiln_status_requires_sorted_storage, "kiln_status_requires_sorted_storage",
     "the columns must be sorted"},
    {kiln_status_no_device, "kiln_status_no_device", "there is no usable GPU"},
    {kiln_status_compile_error, "kiln_status_compile_error", "a kernel could not be compiled"},
    {kiln_status_not_capturable, "kiln_status_not_capturable",
     "the call waits for a stream that is being captured"},
};

StatusText text_of(kiln_status status) {
  const auto* found = std::ranges::find(status_texts, status, &StatusText::status);
  return found != std::end(status_texts) ? *found : StatusText{status, "unknown status", "unknown status"};
}

kiln_status remember(kiln_status status, std::string_view cause) {
  last_error[cause.copy(last_error, sizeof(last_error) - 1)] = '\0';
  return status;
}

}  // namespace

kiln_status kiln::status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return remember(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return remember(kiln_status_memory_error, "out of host memory");
  } catch (const std::exception& error) {
    return remember(kiln_status_internal_error, error.what());
  } catch (...) {
    return remember(kiln_status_internal_error, "an unknown exception");
  }
}

const char* kiln_last_error() { return last_error; }
const char* kiln_get_status_name(kiln_status status) { return text_of(status).name; }
const char* kiln_get_status_description(kiln_status status) { return text_of(status).description; }
