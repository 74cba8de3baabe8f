#include "runtime/user/instantiation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "runtime/support/error.hpp"

namespace kiln::user {
namespace {

bool is_template_argument(const std::string& name, const Declaration& declaration) {
  const auto mentions = [&](const Entry& entry) {
    return std::ranges::contains(words_in(entry.function), name);
  };
  return mentions(declaration.kernel) || (declaration.reference && mentions(*declaration.reference));
}

/// What a variant adds to the entry point's name, and defines before the user's source.
struct Definitions {
  std::string suffix;
  std::string types;
  std::string constants;
  /// After the source, these show that it has not defined a macro anew.
  std::string checks;
  std::map<std::string, std::int64_t, std::less<>> numbers;
};

Definitions definitions_for(const Declaration& declaration, const Sources& sources, const Problem& problem,
                            const Values& values) {
  Definitions all;
  for (std::size_t i = 0; i < declaration.types.size(); ++i) {
    const TypeFacts& type = facts_of(declaration.types[i].choices[static_cast<std::size_t>(problem[i])]);
    all.suffix += fmt::format("_{}", type.name);
    all.types += fmt::format("using {} = {};\n", declaration.types[i].name, type.spelling);
  }
  const auto define = [&](const std::string& name, std::int64_t value) {
    if (!is_compiled_in(name, declaration, sources)) return;
    all.suffix += fmt::format("_{}{}{}", name, value < 0 ? "m" : "", std::abs(value));
    all.numbers[name] = value;
    if (!sources.template_words.contains(name)) {
      all.constants += fmt::format("#define {} {}\n", name, value);
      all.checks += fmt::format(
          "static_assert({0} == {1}, \"the source defines {0} itself; put #ifndef around that\");\n", name,
          value);
      return;
    }
    // A macro would replace the template's parameter too.
    all.constants += fmt::format("constexpr auto {} = {};\n", name, value);
    if (sources.condition_words.contains(name))
      fail(kiln_status_invalid_value,
           "{}: {} names a template's parameter, so it cannot be a macro for #if; rename one of them",
           declaration.source, name);
  };
  for (std::size_t i = 0; i < declaration.sizes.size(); ++i)
    if (!declaration.sizes[i].buckets)
      define(declaration.sizes[i].name, values[declaration.trait_of_size(i)]);
  for (std::size_t i = 0; i < declaration.tunables.size(); ++i)
    define(declaration.tunables[i].name, values[place::first_tunable + i]);
  return all;
}

std::string type_in_source(const Parameter& parameter, ValueType type) {
  return fmt::format("{}{}", facts_of(type).spelling, parameter.length ? "*" : "");
}

/// The source may have a macro of the same name.
std::string with_numbers(std::string_view function, const Definitions& definitions) {
  std::string text;
  const char* copied = function.data();
  for (const std::string_view word : words_in(function)) {
    const auto number = definitions.numbers.find(word);
    if (number == definitions.numbers.end()) continue;
    text.append(copied, word.begin()).append(fmt::format("({})", number->second));
    copied = word.end();
  }
  return text.append(copied, function.end());
}

}  // namespace

bool is_compiled_in(const std::string& name, const Declaration& declaration, const Sources& sources) {
  const bool is_argument = std::ranges::any_of(declaration.parameters, [&](const Parameter& parameter) {
    return parameter.is_passed && parameter.name == name;
  });
  return is_template_argument(name, declaration) || (sources.words.contains(name) && !is_argument);
}

std::int64_t threads_of(const Entry& entry, const Values& values) {
  constexpr std::int64_t most_threads = 1024;
  constexpr std::int64_t most_in_z = 64;
  std::int64_t threads = 1;
  for (std::size_t axis = 0; axis < entry.block.size(); ++axis) {
    const std::int64_t length = entry.block[axis].holds(values) ? entry.block[axis](values) : 0;
    if (length < 1 || length > (axis == 2 ? most_in_z : most_threads)) return 0;
    threads *= length;
  }
  return threads <= most_threads ? threads : 0;
}

KernelSource instantiate(const Declaration& declaration, const Sources& sources, const Entry& entry,
                         const Problem& problem, const Values& values) {
  std::set<std::string> includes = sources.embedded;
  includes.insert("common/passing.hip");
  std::string members;
  std::string checks;
  std::vector<std::string> arguments;
  for (const Parameter& parameter : declaration.parameters) {
    if (!parameter.is_passed) continue;
    const ValueType type = declaration.type_of(parameter, problem);
    if (type >= ValueType::c32 && type <= ValueType::bf16) includes.insert("common/conversions.hip");
    members += fmt::format("  {} kiln_{};\n", type_in_source(parameter, type), parameter.name);
    const std::string passing =
        fmt::format("kiln::passing::Passing<{}, kiln::passing::ParameterAt<KilnKernel, {}>>",
                    type_in_source(parameter, type), arguments.size());
    arguments.push_back(fmt::format("{}::of(kiln_all.kiln_{})", passing, parameter.name));
    checks += fmt::format(
        "static_assert({}::is_sound, \"argument {}, {}, is declared as {} of {}, which the kernel's "
        "parameter does not suit\");\n",
        passing, arguments.size(), parameter.name, parameter.length ? "an array" : "a scalar",
        facts_of(type).name);
  }
  std::string preamble = "#include \"common/hip_runtime.hip\"\n";
  for (const std::string& name : includes) preamble += fmt::format("#include \"{}\"\n", name);

  const Definitions definitions = definitions_for(declaration, sources, problem, values);
  const std::int64_t threads = threads_of(entry, values);
  const std::string name =
      fmt::format("{}{}{}_threads{}", declaration.name, &entry == &declaration.kernel ? "" : "_reference",
                  definitions.suffix, threads);
  // kiln's own headers come before the user's macros, which could break them.
  KernelSource source = with_embedded_headers(
      name, fmt::format(R"({preamble}
struct KilnArguments {{
{members}}};
KILN_DEVICE void kiln_call(const KilnArguments& kiln_all);
extern "C" __global__ void __launch_bounds__({threads}) {name}(const KilnArguments kiln_all) {{
  kiln_call(kiln_all);
  kiln::leave_block();
}}
#undef __global__
#undef __launch_bounds__
#define __global__ KILN_KERNEL_AS_FUNCTION
#define __launch_bounds__(...)
{types}{constants}#include "{source}"
#line 1 "the entry and arguments that the JSON file declares"
using KilnKernel = decltype({function});
static_assert(kiln::passing::Signature<KilnKernel>::parameter_count == {count}, "{count} arguments are declared, and the kernel takes another number");
{checks}KILN_DEVICE void kiln_call(const KilnArguments& kiln_all) {{ {function}({arguments}); }}
)",
                        fmt::arg("preamble", preamble), fmt::arg("members", members),
                        fmt::arg("threads", threads), fmt::arg("name", name),
                        fmt::arg("types", definitions.types), fmt::arg("constants", definitions.constants),
                        fmt::arg("source", sources.files.front().name()),
                        fmt::arg("function", with_numbers(entry.function, definitions)),
                        fmt::arg("count", arguments.size()), fmt::arg("checks", definitions.checks + checks),
                        fmt::arg("arguments", fmt::to_string(fmt::join(arguments, ", ")))));
  source.headers.append_range(sources.files);
  return source;
}

}  // namespace kiln::user
