// A kernel of your own, declared in a JSON file beside its source.
#pragma once

#include <array>
#include <cstring>
#include <kiln/buffer.hpp>
#include <kiln/views.hpp>
#include <string>

namespace kiln {
namespace user {
class KernelOperation;
}

namespace untyped {

enum class ValueType : unsigned char { f32, f64, c32, c64, f16, bf16, i8, u8, i16, u16, i32, u32, i64, u64 };

template <class T>
constexpr ValueType value_type_of() {
  if constexpr (std::is_integral_v<T>) {
    constexpr int doublings = int{sizeof(T) > 1} + int{sizeof(T) > 2} + int{sizeof(T) > 4};
    return static_cast<ValueType>(static_cast<int>(ValueType::i8) + 2 * doublings +
                                  int{std::is_unsigned_v<T>});
  } else {
    switch (datatype_of<T>()) {
      case kiln_datatype_f32_r:
        return ValueType::f32;
      case kiln_datatype_f64_r:
        return ValueType::f64;
      case kiln_datatype_f32_c:
        return ValueType::c32;
      case kiln_datatype_f64_c:
        return ValueType::c64;
      case kiln_datatype_f16_r:
        return ValueType::f16;
      default:
        return ValueType::bf16;
    }
  }
}

struct Argument {
  enum class Kind : unsigned char { scalar, array, constant_array };

  template <class T>
  Argument(const T& value) : type(value_type_of<T>()), kind(Kind::scalar) {
    std::memcpy(bytes.data(), &value, sizeof(T));
  }
  template <class T>
  Argument(T* values, std::size_t count = SIZE_MAX)
      : type(value_type_of<std::remove_const_t<T>>()),
        kind(std::is_const_v<T> ? Kind::constant_array : Kind::array),
        length(count) {
    std::memcpy(bytes.data(), static_cast<const void*>(&values), sizeof(void*));
  }
  template <class T>
  Argument(Buffer<T>& buffer) : Argument(buffer.data(), buffer.size()) {}
  template <class T>
  Argument(const Buffer<T>& buffer) : Argument(buffer.data(), buffer.size()) {}

  ValueType type;
  Kind kind;
  /// Of an array, or SIZE_MAX if that is not known.
  std::size_t length = 0;
  /// The scalar, or the array's address.
  std::array<unsigned char, 16> bytes{};
};

}  // namespace untyped

/// Any number of threads and handles may share one.
class Kernel {
 public:
  /// Reads the declaration and the source now. Later edits need another Kernel.
  explicit Kernel(const std::string& json_file);

  /// Takes the declared arguments, and then the sizes that are not among them. An array is a Buffer or a
  /// pointer to device memory. The first call with each problem compiles or loads a variant.
  template <class... Arguments>
  void launch(const Handle& handle, Arguments&&... arguments) const {
    const std::array<untyped::Argument, sizeof...(Arguments)> list{untyped::Argument(arguments)...};
    launch_untyped(handle, list.data(), list.size());
  }

  void launch_untyped(const Handle& handle, const untyped::Argument* arguments, std::size_t count) const;

 private:
  const user::KernelOperation* operation_;
};

}  // namespace kiln
