#include <kiln/kernel.hpp>

#include "runtime/api/boundary.hpp"
#include "runtime/user/call.hpp"

namespace kiln {

Kernel::Kernel(const std::string& json_file) : operation_(&user::KernelOperation::load(json_file)) {}

void Kernel::launch_untyped(const Handle& handle, const untyped::Argument* arguments,
                            std::size_t count) const {
  user::Call::run(executor_of(handle.get()), *operation_, {arguments, count});
}

}  // namespace kiln
