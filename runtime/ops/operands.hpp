// What the operations share: facts about types, and checks of operands.
#pragma once

#include <array>
#include <kiln/untyped.hpp>
#include <string>
#include <vector>

#include "common/scalar_argument.hpp"

namespace kiln {

struct ElementType {
  kiln_datatype datatype;
  /// In problems, kernels and commands alike.
  const char* name;
  int bytes;
  bool is_complex;

  int alignment() const { return is_complex ? bytes / 2 : bytes; }
};

inline constexpr std::array<ElementType, 4> element_types{{{kiln_datatype_f32_r, "f32", 4, false},
                                                           {kiln_datatype_f64_r, "f64", 8, false},
                                                           {kiln_datatype_f32_c, "c32", 8, true},
                                                           {kiln_datatype_f64_c, "c64", 16, true}}};

std::vector<std::string> element_type_names();

// Each of these throws the status that the contract gives, naming the operand.
const ElementType& element_type(kiln_datatype datatype);
void check_operation(kiln_operation operation, const char* name);
void check_dense(const untyped::Dense& matrix, const char* name);
void check_sparse(const untyped::Sparse& matrix, const char* name);
ScalarArgument scalar_argument(untyped::Scalar scalar, const ElementType& type, const char* name);

inline int index_bytes(kiln_indextype type) { return type == kiln_indextype_i64 ? 8 : 4; }

}  // namespace kiln
