#pragma once

// Declares the flaws here, and keeps the declaration as text for the kernel.
#define KILN_DECLARE_FLAWS(...) \
  enum Flaw { __VA_ARGS__ };    \
  constexpr const char* flaw_declaration = "enum { " #__VA_ARGS__ " };";

namespace kiln::test {

KILN_DECLARE_FLAWS(slow_default, sound, does_not_compile, faults, hangs, wrong_value, skips_element,
                   writes_past_end, changes_input, wrong_at_edge, slow_at_edge)

}  // namespace kiln::test
