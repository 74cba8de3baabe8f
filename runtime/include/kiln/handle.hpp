#pragma once

#include <kiln/kiln.h>

#include <kiln/error.hpp>
#include <memory>
#include <optional>
#include <string>

namespace kiln {

/// The variant that served a call.
struct Choice {
  std::string operation;
  std::string problem;
  std::string config;
  /// "tuned", "site", "nearest" or "default".
  std::string config_from;
};

/// A device, a stream and the variants chosen so far. It serves one thread at a time.
class Handle {
 public:
  /// On the calling thread's current device or context.
  Handle();
  /// On a device as `kiln devices` numbers them.
  explicit Handle(int device);

  /// For calls to the C interface.
  kiln_handle get() const noexcept { return handle_.get(); }

  /// `stream` is a hipStream_t or cudaStream_t.
  void set_stream(void* stream) const { check(kiln_set_stream(get(), stream)); }
  void synchronize() const { check(kiln_synchronize(get())); }

  /// Of the most recent call that launched a kernel.
  std::optional<Choice> last_choice() const;
  /// How often this handle's calls had to compile.
  int compile_count() const;

 private:
  struct Destroy {
    void operator()(kiln_handle handle) const noexcept { kiln_destroy_handle(handle); }
  };

  std::unique_ptr<kiln_handle_data, Destroy> handle_;
};

}  // namespace kiln
