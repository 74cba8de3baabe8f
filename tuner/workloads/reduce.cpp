#include "tuner/workloads/reduce.hpp"

#include <cstring>

#include "runtime/api/boundary.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::tuner {
namespace {

namespace op = ops::reduce;
using untyped::Reduction;

constexpr std::int64_t most_elements = std::int64_t{1} << 40;
constexpr std::int64_t most_increment = 1 << 16;
/// Sums leave a lane's tile in f64, so no longer one counts for the error in f32.
constexpr std::int64_t most_tile_terms = 64;

bool sums_in_f64(const Request& request) { return request.contains("sums") && request.at("sums") == "f64"; }

const ElementType& result_type_of(Reduction reduction, const Request& request) {
  const ElementType& type = type_of(request);
  if (!op::has_y(reduction)) return type.real();
  if (!sums_in_f64(request)) return type;
  if (type.datatype != kiln_datatype_f32_r) throw UsageError("--sums f64 needs --type f32");
  return element_type(kiln_datatype_f64_r);
}

/// The C interface has narrow indices, but not for every call.
bool suits_c_interface(const Request& request) {
  return request.at("interface") == "c" && !type_of(request).is_16_bit() && !sums_in_f64(request) &&
         std::max(whole_number(request, "n", 0, most_elements),
                  whole_number(request, "batch", 1, most_elements)) <= INT32_MAX;
}

ReduceOperands shapes_for(Reduction reduction, const Request& request) {
  const std::int64_t n = whole_number(request, "n", 0, most_elements);
  const std::int64_t increment =
      whole_number(request, "increment", op::has_y(reduction) ? -most_increment : 1, most_increment);
  const untyped::Vectors x{misalignment_of(request),
                           type_of(request).datatype,
                           n,
                           increment,
                           whole_number(request, "batch", 1, most_elements),
                           n * std::max<std::int64_t>(std::abs(increment), 1),
                           request.at("vectors") == "pointers"};
  const int index_bytes = suits_c_interface(request) ? 4 : 8;
  return {reduction,
          x,
          x,
          {nullptr, op::gives_index(reduction) ? index_bytes : result_type_of(reduction, request).bytes,
           request.at("result") == "device"}};
}

using Invoke = kiln_status (*)(kiln_handle, const ReduceOperands&);

template <class T, class Result>
kiln_status invoke(kiln_handle handle, const ReduceOperands& operands, auto plain, auto batched, auto strided,
                   auto... with_y) {
  const auto size = [](std::int64_t value) { return static_cast<kiln_int>(value); };
  const untyped::Vectors& x = operands.x;
  auto* results = static_cast<Result*>(operands.results.values);
  const auto call = [&](auto function, auto arguments_of, auto... last) {
    return std::apply(function, std::tuple_cat(std::tuple(handle, size(x.length)), arguments_of(x),
                                               arguments_of(with_y)..., std::tuple(last..., results)));
  };
  using Vectors = const untyped::Vectors&;
  if (x.by_pointers)
    return call(
        batched,
        [&](Vectors all) {
          return std::tuple(static_cast<const T* const*>(all.values), size(all.increment));
        },
        size(x.count));
  if (x.count == 1)
    return call(plain, [&](Vectors one) {
      return std::tuple(static_cast<const T*>(one.values), size(one.increment));
    });
  return call(
      strided,
      [&](Vectors all) {
        return std::tuple(static_cast<const T*>(all.values), size(all.increment), all.stride);
      },
      size(x.count));
}

/// The typed entry point, which is the one whose elements and results have the right sizes.
Invoke c_routine(Reduction reduction, const ElementType& type) {
#define KILN_FIND(name, operation, T, Result, ...)                                                    \
  if (reduction == Reduction::operation && type.bytes == sizeof(T) && type.alignment() == alignof(T)) \
    return [](kiln_handle handle, const ReduceOperands& operands) {                                   \
      return invoke<T, Result>(handle, operands, name, name##_batched,                                \
                               name##_strided_batched __VA_OPT__(, ) __VA_ARGS__);                    \
    };
#define KILN_FIND_DOT(name, operation, T, suffix, Int) KILN_FIND(name, operation, T, T, operands.y)
#define KILN_FIND_MEASURE(name, operation, T, Result, suffix, Int) KILN_FIND(name, operation, T, Result, )
  KILN_DOTS(KILN_FIND_DOT, , kiln_int)
  KILN_MEASURES(KILN_FIND_MEASURE, , kiln_int)
  return nullptr;
}

class ReduceWorkload final : public Workload {
 public:
  ReduceWorkload(const Handle& handle, Reduction reduction, const Request& request)
      : Workload(handle),
        handle_(handle),
        operands_(shapes_for(reduction, request)),
        type_(type_of(request)),
        routine_(suits_c_interface(request) ? c_routine(reduction, type_) : nullptr) {
    reference_ = {&result_type_of(reduction, request), operands_.x.length};
    if (!reference_.type->is_double_precision())
      reference_.terms = std::min(reference_.terms, most_tile_terms);
    with_host_type(type_, [&]<class T>(T /*zero*/) { create_values<T>(); });
    const auto bytes = static_cast<std::size_t>(operands_.x.count * operands_.results.bytes);
    output_ = arrays_.add_output("the results", bytes);
    if (!operands_.results.on_device) on_host_.resize(bytes, std::byte{Arrays::poison});
    operands_.results.values = operands_.results.on_device ? output_ : on_host_.data();
  }

  const ReduceOperands& operands() const { return operands_; }

  Problem problem() const override { return op::problem_of(operands_.call()); }

  std::string label() const override {
    const untyped::Vectors& x = operands_.x;
    return fmt::format("n={} batch={} increment={}{}", x.length, x.count, x.increment,
                       operands_.results.on_device ? "" : " to the host");
  }

  Cost cost() const override {
    const untyped::Vectors& x = operands_.x;
    const auto count = static_cast<double>(x.count);
    const double vectors = count * (op::has_y(operands_.reduction) ? 2 : 1);
    const auto length = static_cast<double>(x.length);
    return {vectors * (length * type_.bytes + (x.by_pointers ? double{sizeof(void*)} : 0)) +
                count * operands_.results.bytes,
            vectors * length * (type_.is_complex ? 2 : 1), type_};
  }

  void call() override {
    if (routine_) {
      check(kiln_set_pointer_mode(
          handle_.get(), operands_.results.on_device ? kiln_pointer_mode_device : kiln_pointer_mode_host));
      check(routine_(handle_.get(), operands_));
      check(kiln_set_pointer_mode(handle_.get(), kiln_pointer_mode_host));
    } else {
      untyped::reduce(handle_.get(), operands_.reduction, operands_.x, operands_.y, operands_.results);
    }
  }

 protected:
  void gather_results() override {
    check(kiln_memcpy(handle_.get(), output_, on_host_.data(), on_host_.size()));
    std::ranges::fill(on_host_, std::byte{Arrays::poison});
  }

  Verdict judge(const Arrays::Part& part, double slack) const override {
    if (!op::gives_index(operands_.reduction)) return Workload::judge(part, slack);
    const auto bytes = static_cast<std::size_t>(operands_.results.bytes);
    for (std::size_t at = 0; at < part.bytes.size(); at += bytes) {
      const std::size_t vector = (part.offset + at) / bytes;
      std::int64_t index = 0;  // Not negative, so the bytes of an i32 are those of its low half.
      std::memcpy(&index, &part.bytes[at], bytes);
      if (index != indices_[vector])
        return {Failure{outcome::wrong_value, fmt::format("vector {} gives the index {}, but should give {}",
                                                          vector, index, indices_[vector])}};
    }
    return {};
  }

 private:
  /// For the very last element, which is the one that a faulty kernel is most likely to lose.
  double conspicuous_value() const {
    if (op::gives_index(operands_.reduction)) return operands_.reduction == Reduction::iamax ? 3 : 0;
    const double share = 1 + static_cast<double>(operands_.x.length) / 64;
    return operands_.reduction == Reduction::asum ? share : std::sqrt(share);
  }

  template <class T>
  std::vector<T> add_operand(const char* name, untyped::Vectors& vectors, Random& random) {
    std::vector<T> values(static_cast<std::size_t>(vectors.count * vectors.stride));
    // The terms of a dot product must not cancel, or any small result would pass. Nor may a sum overflow f16.
    const double lowest = op::has_y(operands_.reduction) ? 0 : -1;
    const double scale =
        type_.is_16_bit() ? 16 / (16 + std::pow(static_cast<double>(vectors.length), 0.6)) : 1;
    const auto draw = [&] { return (lowest + (1 - lowest) * random.unit()) * scale; };
    for (T& value : values) value = narrow<T>({draw(), is_complex<T> ? draw() : 0});
    if (vectors.length > 0)
      values.rbegin()[vectors.stride - 1 - (vectors.length - 1) * std::abs(vectors.increment)] =
          narrow<T>(scale * conspicuous_value());
    vectors.values = arrays_.add_input(name, std::as_bytes(std::span(values)),
                                       reinterpret_cast<std::uintptr_t>(vectors.values));
    if (vectors.by_pointers) {
      std::vector<const T*> pointers(static_cast<std::size_t>(vectors.count));
      for (std::int64_t i = 0; i < vectors.count; ++i)
        pointers.begin()[i] = static_cast<const T*>(vectors.values) + i * vectors.stride;
      vectors.values =
          arrays_.add_input(fmt::format("the pointers of {}", name), std::as_bytes(std::span(pointers)));
    }
    return values;
  }

  template <class T>
  void create_values() {
    const Reduction reduction = operands_.reduction;
    Random random(4);
    const std::vector<T> x = add_operand<T>("x", operands_.x, random);
    const std::vector<T> y =
        op::has_y(reduction) ? add_operand<T>("y", operands_.y, random) : std::vector<T>();
    if (!op::has_y(reduction)) operands_.y = operands_.x;
    const std::int64_t count = operands_.x.count;
    const std::int64_t spacing = op::gives_index(reduction) ? 1 : count / most_reference_elements | 1;
    for (std::int64_t vector = (count - 1) % spacing; vector < count; vector += spacing) {
      const std::int64_t first = vector * operands_.x.stride;
      if (op::gives_index(reduction)) {
        indices_.push_back(extreme_of(x.data() + first));
      } else {
        reference_.elements.push_back(sum_of(vector, x.data() + first, (y.empty() ? x : y).data() + first));
      }
    }
  }

  template <class T>
  std::int64_t extreme_of(const T* x) const {
    using Real = std::conditional_t<std::is_same_v<T, std::complex<float>>, float, double>;
    const double sign = operands_.reduction == Reduction::iamax ? 1 : -1;
    std::int64_t index = 0;
    double best = -HUGE_VAL;
    for (std::int64_t i = 0; i < operands_.x.length; ++i) {
      const double size = sign * static_cast<Real>(size_of(widen(x[i * operands_.x.increment])));
      if (size > best) std::tie(best, index) = std::pair(size, i + 1);
    }
    return index;
  }

  /// Both vectors have one increment, so its sign does not matter.
  template <class T>
  Expected sum_of(std::int64_t vector, const T* x, const T* y) const {
    const Reduction reduction = operands_.reduction;
    const std::int64_t step = std::abs(operands_.x.increment);
    std::complex<double> sum;
    double magnitude = 0;
    for (std::int64_t i = 0; i < operands_.x.length; ++i) {
      auto term = widen(x[i * step]);
      if constexpr (is_complex<T>)
        if (reduction != Reduction::dot) term = std::conj(term);
      term = reduction == Reduction::asum ? size_of(term) : term * widen(y[i * step]);
      sum += term;
      magnitude += size_of(term);
    }
    if (reduction == Reduction::nrm2) sum = magnitude = std::sqrt(sum.real());
    return {static_cast<std::size_t>(vector), sum, magnitude};
  }

  const Handle& handle_;
  ReduceOperands operands_;
  const ElementType& type_;
  Invoke routine_;
  void* output_ = nullptr;
  std::vector<std::byte> on_host_;
  std::vector<std::int64_t> indices_;
};

class ReduceFamily final : public WorkloadFamily {
 public:
  explicit ReduceFamily(Reduction reduction) : reduction_(reduction) {}

  const Operation& operation() const override { return op::operation(reduction_); }

  std::vector<Flag> flags() const override {
    const Flag type = reduction_ == Reduction::dotc
                          ? Flag{"type", "c32", "The element type", {"c32", "c64"}}
                          : Flag{"type", "f32", "The element type", element_type_names()};
    std::vector<Flag> all{
        type,
        {"n", "65536", "The length of a vector"},
        {"batch", "1", "The number of vectors"},
        {"increment", "1", "The step between elements"},
        {"vectors", "strided", "How a batch names its vectors", {"strided", "pointers"}},
        {"result", "device", "Where the results go", {"device", "host"}},
        {"align", "16", "The alignment of the first vector, in bytes", {"2", "4", "8", "16"}},
        interface_flag()};
    if (reduction_ == Reduction::dot)
      all.push_back({"sums", "usual", "f64 multiplies, sums and gives f32 in f64", {"usual", "f64"}});
    return all;
  }

  std::unique_ptr<Workload> create(const Handle& handle, const Request& request) const override {
    const untyped::Vectors x = shapes_for(reduction_, request).x;
    const double vector_bytes =
        static_cast<double>(x.stride) * type_of(request).bytes * (op::has_y(reduction_) ? 2 : 1);
    Arrays::check_room(static_cast<double>(x.count) * (vector_bytes + 2 * widest_access),
                       executor_of(handle.get()).device().info());
    return std::make_unique<ReduceWorkload>(handle, reduction_, request);
  }

  std::vector<Problem> problems_of(const Request& request) const override {
    return {op::problem_of(shapes_for(reduction_, request).call())};
  }

  Request look_alike(const Problem& problem, const Fields& sample) const override {
    const std::int64_t increment =
        std::clamp<std::int64_t>(std::abs(noted<std::int64_t>(sample, "increment", 2)), 2, 64);
    Request request{{"type", label_of(problem, op::trait::type)},
                    {"n", std::to_string(fitted(problem, noted(sample, "n", problem[op::trait::n])))},
                    {"batch", std::to_string(noted(sample, "batch", problem[op::trait::batch]))},
                    {"increment", std::to_string(problem[op::trait::elements] == 0 ? 1 : increment)},
                    {"vectors", label_of(problem, op::trait::vectors)},
                    {"align", std::to_string(problem[op::trait::align])}};
    if (reduction_ == Reduction::dot) request["sums"] = label_of(problem, op::trait::sums);
    return completed(request);
  }

  std::vector<Request> edges(const Problem& problem, const Request& request) const override {
    Request smallest = request;
    smallest["n"] = std::to_string(fitted(problem, op::n_buckets.smallest_in(problem[op::trait::n])));
    smallest["batch"] = std::to_string(op::batch_buckets.smallest_in(problem[op::trait::batch]));
    // The last bucket has no end, so the request may lie beyond its name.
    if (whole_number(request, "n", 0, most_elements) >= problem[op::trait::n]) return {smallest};
    Request largest = request;
    largest["n"] = std::to_string(problem[op::trait::n]);
    return {smallest, largest};
  }

 private:
  /// The call's stride may have been padded. A batch here is made as well aligned without that, where n's
  /// bucket allows.
  static std::int64_t fitted(const Problem& problem, std::int64_t n) {
    if (problem[op::trait::batch] == 1 || problem[op::trait::vectors] != 0) return n;
    const std::int64_t step = std::max<std::int64_t>(
        problem[op::trait::align] / element_type_at(problem[op::trait::type]).bytes, 1);
    return step > problem[op::trait::n] ? n : (n + step - 1) / step * step;
  }

  Reduction reduction_;
};

}  // namespace

const ReduceOperands* reduce_operands(const Workload& workload) {
  const auto* reduce = dynamic_cast<const ReduceWorkload*>(&workload);
  return reduce ? &reduce->operands() : nullptr;
}

const WorkloadFamily& reduce_family(Reduction reduction) {
  static const std::vector<ReduceFamily> families(std::begin(op::reductions), std::end(op::reductions));
  return families[static_cast<std::size_t>(reduction)];
}

}  // namespace kiln::tuner
