#include <cstring>
#include <kiln/handle.hpp>

#include "runtime/api/boundary.hpp"
#include "runtime/engine/operation.hpp"

namespace kiln {
namespace {

kiln_handle create(std::optional<int> device) {
  return new kiln_handle_data{Executor(Settings::from_environment(), device)};
}

kiln_status create_into(kiln_handle* handle, std::optional<int> device) {
  return as_status([&] {
    if (!handle) fail(kiln_status_invalid_handle, "the pointer to the handle is null");
    *handle = create(device);
  });
}

}  // namespace

Handle::Handle() : handle_(create(std::nullopt)) {}
Handle::Handle(int device) : handle_(create(device)) {}

std::optional<Choice> Handle::last_choice() const {
  const Variant* variant = executor_of(get()).last_variant();
  if (!variant) return std::nullopt;
  const Operation& operation = *variant->problem.operation;
  return Choice{operation.name(), operation.to_text(variant->problem),
                operation.to_text(variant->selection.config), name_of(variant->selection.source)};
}

int Handle::compile_count() const { return executor_of(get()).compile_count(); }

}  // namespace kiln

using namespace kiln;

kiln_status kiln_create_handle(kiln_handle* handle) { return create_into(handle, std::nullopt); }

kiln_status kiln_create_handle_on_device(kiln_handle* handle, int device) {
  return create_into(handle, device);
}

kiln_status kiln_destroy_handle(kiln_handle handle) {
  return as_status([&] { delete &data_of(handle); });
}

kiln_status kiln_set_stream(kiln_handle handle, void* stream) {
  return as_status([&] { executor_of(handle).set_stream(stream); });
}

kiln_status kiln_get_stream(kiln_handle handle, void* stream) {
  return as_status([&] {
    Stream current = executor_of(handle).stream();
    require_pointer(stream, "stream");
    std::memcpy(stream, static_cast<const void*>(&current), sizeof(current));
  });
}

kiln_status kiln_set_pointer_mode(kiln_handle handle, kiln_pointer_mode mode) {
  return as_status([&] {
    kiln_handle_data& data = data_of(handle);
    check_enumerator(mode, kiln_pointer_mode_device, "kiln_pointer_mode");
    data.pointer_mode = mode;
  });
}

kiln_status kiln_get_pointer_mode(kiln_handle handle, kiln_pointer_mode* mode) {
  return as_status([&] {
    const kiln_handle_data& data = data_of(handle);
    required(mode, "mode") = data.pointer_mode;
  });
}

kiln_status kiln_get_version(kiln_handle handle, int* version) {
  return as_status([&] {
    data_of(handle);
    required(version, "version") =
        KILN_VERSION_MAJOR * 100000 + KILN_VERSION_MINOR * 100 + KILN_VERSION_PATCH;
  });
}

kiln_status kiln_synchronize(kiln_handle handle) {
  return as_status([&] {
    const Executor& executor = executor_of(handle);
    executor.device().refuse_capture(executor.stream(), "kiln_synchronize");
    executor.device().synchronize(executor.stream());
  });
}
