// Random reductions under random legal configs, against long double.
#include <cfloat>

#include "runtime/ops/reduce_tiling.hpp"
#include "tests/support/random_operands.hpp"

namespace kiln::test {
namespace {

namespace op = ops::reduce;
using untyped::Reduction;
using Long = std::complex<long double>;

long double size_of(Long value) { return std::abs(value.real()) + std::abs(value.imag()); }
bool is_nan(Long value) { return std::isnan(size_of(value)); }

struct Range {
  double epsilon;
  double least;
  double greatest;
};

Range range_of(const ElementType& type) {
  if (type.datatype == kiln_datatype_f16_r) return {0x1p-10, 0x1p-24, 65504};
  if (type.datatype == kiln_datatype_bf16_r) return {0x1p-7, 0x1p-133, 0x1.fep127};
  return type.is_double_precision() ? Range{DBL_EPSILON, DBL_TRUE_MIN, DBL_MAX}
                                    : Range{FLT_EPSILON, FLT_TRUE_MIN, FLT_MAX};
}

class RandomReduction : RandomOperands {
 public:
  explicit RandomReduction(Reduction reduction)
      : RandomOperands(element_type_at(between(0, element_types.size() - 1))), reduction_(reduction) {}

  void check() {
    const Operand x = draw_operand();
    const std::optional<Operand> other =
        op::has_y(reduction_) && between(0, 3) != 0 ? std::optional(draw_operand()) : std::nullopt;
    const Operand& y = other ? *other : x;
    const bool sums_in_f64 =
        op::has_y(reduction_) && type_.datatype == kiln_datatype_f32_r && between(0, 1) == 0;
    const ElementType& usual = op::has_y(reduction_) ? type_ : type_.real();
    const ElementType& result_type = sums_in_f64 ? element_type(kiln_datatype_f64_r) : usual;
    const int bytes = op::gives_index(reduction_) ? one_of({4, 8}) : result_type.bytes;
    const std::vector<char> results = run(x, y, bytes);
    RC_LOG() << fmt::format("; n={} batch={} increments {} {}", n_, batch_, x.vectors.increment,
                            y.vectors.increment);
    for (int vector = 0; vector < batch_; ++vector) {
      const char* result = results.data() + vector * bytes;
      if (op::gives_index(reduction_)) {
        std::int64_t index = 0;
        std::memcpy(&index, result, static_cast<std::size_t>(bytes));
        RC_ASSERT(index == expected_index(x, vector));
      } else {
        check_sum(x, y, vector, result_type, tuner::with_host_type(result_type, [&]<class T>(T value) {
                    std::memcpy(static_cast<void*>(&value), result, sizeof(T));
                    return Long(Number(tuner::widen(value)));
                  }));
      }
    }
  }

 private:
  enum Content { ordinary, few_values, special, tiny, huge, whole_range };

  struct Operand {
    Array array;
    std::vector<int> starts;
    Buffer<const void*> pointers;
    untyped::Vectors vectors;

    Long at(int vector, int i) const {
      const std::int64_t step = vectors.increment;
      return array.values().begin()[starts.begin()[vector] + (step < 0 ? i + 1 - vectors.length : i) * step];
    }
  };

  double draw_number() {
    const Range range = range_of(type_);
    const double plain = (below(2001) - 1000) / 1000.0;
    const bool is_rare = below(n_ + 1) == 0;
    if (content_ == few_values) return below(5) - 2;
    if (content_ == special && is_rare)
      return std::array{not_a_number, HUGE_VAL, -HUGE_VAL, range.least}.begin()[below(4)];
    // A product of these would leave the range, which only nrm2 promises to survive.
    if (op::has_y(reduction_)) return content_ == tiny && is_rare ? 7 * range.least : plain;
    if (content_ == tiny) return below(1000) * range.least;
    if (content_ == huge)
      return plain * range.greatest / 4 / (reduction_ == Reduction::nrm2 ? std::sqrt(n_) : n_);
    if (content_ != whole_range) return plain;
    return std::ldexp(
        plain, std::ilogb(range.least) + below(std::ilogb(range.greatest) - std::ilogb(range.least) - 16));
  }

  Operand draw_operand() {
    const int increment =
        op::has_y(reduction_) ? one_of({1, 1, 1, 1, -1, 0, 2, -3}) : one_of({1, 1, 1, 1, 1, 2, 3, 0, -1});
    const int extent = n_ == 0 ? 0 : (n_ - 1) * std::abs(increment) + 1;
    const int stride = one_of({extent, extent, (extent + 7) / 8 * 8, extent + 1, 0});
    std::vector<int> starts(static_cast<std::size_t>(batch_));
    for (int vector = 0; vector < batch_; ++vector) starts.begin()[vector] = vector * stride;
    if (by_pointers_) std::ranges::reverse(starts);
    // The array ends with its last element, so that reading on shows.
    std::vector<Number> values(static_cast<std::size_t>((batch_ - 1) * stride + extent));
    for (Number& value : values) value = {draw_number(), draw_number()};
    Array stored = array(values);
    std::vector<const void*> pointers(starts.size());
    std::ranges::transform(starts, pointers.begin(), [&](int start) { return stored.data(start); });
    Buffer<const void*> on_device(handle_, pointers);
    const untyped::Vectors vectors{by_pointers_ ? static_cast<const void*>(on_device.data()) : stored.data(),
                                   type_.datatype,
                                   n_,
                                   increment,
                                   batch_,
                                   stride,
                                   by_pointers_};
    return {std::move(stored), starts, std::move(on_device), vectors};
  }

  /// Twice, since each call must leave the workspace fit for the next.
  std::vector<char> run(const Operand& x, const Operand& y, int bytes) {
    std::vector<char> on_host(static_cast<std::size_t>(batch_ * bytes), 77);
    Buffer<char> on_device(handle_, on_host);
    const untyped::Results to_host{on_host.data(), bytes, false};
    force_any_config(op::problem_of({reduction_, x.vectors, y.vectors, to_host}));
    untyped::reduce(handle_.get(), reduction_, x.vectors, y.vectors, {on_device.data(), bytes, true});
    untyped::reduce(handle_.get(), reduction_, x.vectors, y.vectors, to_host);
    RC_ASSERT(on_device.download(handle_) == on_host);
    return between(0, 1) == 0 ? on_host : on_device.download(handle_);
  }

  int length_of(const Operand& x) const { return op::has_y(reduction_) || x.vectors.increment > 0 ? n_ : 0; }

  std::int64_t expected_index(const Operand& x, int vector) const {
    const auto size = [&](int i) {
      const Long value = x.at(vector, i);
      const double wide =
          std::abs(static_cast<double>(value.real())) + std::abs(static_cast<double>(value.imag()));
      return (reduction_ == Reduction::iamax ? 1 : -1) * rounded(type_.real(), wide).real();
    };
    int best = 0;
    for (int i = 0; i < length_of(x); ++i) {
      if (std::isnan(size(i))) return i + 1;
      if (size(i) > size(best)) best = i;
    }
    return length_of(x) == 0 ? 0 : best + 1;
  }

  void check_sum(const Operand& x, const Operand& y, int vector, const ElementType& result_type,
                 Long result) const {
    Long sum;
    long double magnitude = 0;
    for (int i = 0; i < length_of(x); ++i) {
      const Long a = reduction_ == Reduction::dotc ? std::conj(x.at(vector, i)) : x.at(vector, i);
      const Long b = y.at(vector, i);
      Long term = type_.is_complex ? a * b : a.real() * b.real();
      if (!op::has_y(reduction_))
        term = reduction_ == Reduction::asum ? size_of(a) : a.real() * a.real() + a.imag() * a.imag();
      sum += term;
      magnitude += op::has_y(reduction_) ? size_of(a) * size_of(b) : term.real();
    }
    if (reduction_ == Reduction::nrm2) sum = magnitude = std::sqrt(magnitude);
    if (!std::isfinite(magnitude)) {
      RC_ASSERT(!std::isfinite(size_of(result)));
      // Which parts of a complex product of infinities are NaN depends on how it is formed.
      if (!result_type.is_complex) RC_ASSERT((is_nan(sum) ? is_nan(result) : result == sum));
      return;
    }
    const Range range = range_of(result_type);
    const double of_sums = range_of(result_type.compute()).epsilon *
                           (8 + (result_type.is_double_precision() ? std::sqrt(n_) : 0));
    RC_ASSERT(size_of(result - sum) <= of_sums * magnitude + range.epsilon * size_of(sum) +
                                           range.least * (op::has_y(reduction_) ? 4 : 1));
  }

  void force_any_config(Problem problem) {
    RC_ASSERT(
        space_of(problem).admit(problem.operation->to_text(space_of(problem).default_config())).has_value());
    // A config must be right whatever the shape that it was tuned on.
    if (between(0, 2) == 0) problem.traits[op::trait::n] = 1 << between(0, 16);
    problem.traits[op::trait::batch] = 64;
    const Space space = space_of(problem);
    std::vector<Config> configs = space.configs();
    const auto is_whole = [](const Config& config) { return knobs_of<op::Knobs>(config).grid < 16; };
    if (between(0, 1) == 0 && !std::ranges::all_of(configs, is_whole)) std::erase_if(configs, is_whole);
    force(space, any_of(configs));
  }

  const Reduction reduction_;
  const int n_ = one_of({between(0, 5), between(1, 40), 8 * between(1, 40), between(100, 1100),
                         between(1000, 12'000), 1024 * between(1, 8)});
  const int batch_ = one_of({1, between(1, 4), between(1, 1 + 3000 / (n_ + 4))});
  const bool by_pointers_ = between(0, 2) == 0;
  const Content content_ = one_of({ordinary, few_values, special, special, tiny, huge, whole_range});
};

class ReduceProperty : public EachWave {
  ScopedVariable cache_{"KILN_CACHE", "off"};

 protected:
  static void check(Reduction either, Reduction other) {
    EXPECT_TRUE(rc::check([=] {
      const ScopedVariable order("KILN_EMULATOR_SEED", std::to_string(between(0, 3)));
      RandomReduction(one_of({either, other})).check();
    }));
  }
};
KILN_FOR_EACH_WAVE(ReduceProperty);

TEST_P(ReduceProperty, EveryDotMatchesTheReference) { check(Reduction::dot, Reduction::dotc); }
TEST_P(ReduceProperty, EveryNormMatchesTheReference) { check(Reduction::asum, Reduction::nrm2); }
TEST_P(ReduceProperty, EveryIndexMatchesTheReference) { check(Reduction::iamax, Reduction::iamin); }

}  // namespace
}  // namespace kiln::test
