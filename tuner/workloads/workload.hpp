#pragma once

#include <functional>
#include <kiln/handle.hpp>
#include <memory>

#include "runtime/engine/operation.hpp"
#include "tuner/workloads/arrays.hpp"
#include "tuner/workloads/reference.hpp"
#include "tuner/workloads/request.hpp"

namespace kiln::tuner {

/// The least that any implementation must do.
struct Cost {
  double bytes;
  double flops;
  const ElementType& type;
  /// Of work that must wait for other work, if the operation has any.
  std::int64_t levels = 0;
};

/// One call with seeded operands on the device, and what it should give.
class Workload {
 public:
  explicit Workload(const Handle& handle);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  virtual Problem problem() const = 0;
  /// Tells these operands from any others of the same problem.
  virtual std::string label() const = 0;
  virtual Cost cost() const = 0;
  /// The step before the call, if the operation has one. The constructor has run it once.
  virtual void analyse() {}
  /// Enqueues the call through the public interface.
  virtual void call() = 0;

  /// Resets the outputs, runs `compute` and judges what it wrote. `slack` multiplies the tolerance.
  Verdict verify(const std::function<void()>& compute, Coverage coverage = Coverage::whole, double slack = 1);
  Verdict verify(Coverage coverage = Coverage::whole) {
    return verify([this] { call(); }, coverage);
  }
  std::optional<Failure> check_inputs() { return arrays_.check_inputs(); }

 protected:
  /// Moves what a call left on the host into the first output.
  virtual void gather_results() {}
  virtual Verdict judge(const Arrays::Part& part, double slack) const {
    return reference_.judge(part.bytes, part.offset, slack);
  }

  Arrays arrays_;
  /// Of the first output.
  Reference reference_;
};

/// All that the tuner knows of an operation beyond its declaration. Requests that it takes are complete.
class WorkloadFamily {
 public:
  virtual ~WorkloadFamily() = default;

  virtual const Operation& operation() const = 0;
  virtual std::vector<Flag> flags() const = 0;
  virtual std::unique_ptr<Workload> create(const Handle& handle, const Request& request) const = 0;

  /// Every problem that the request may map to, whatever an analysis on a GPU would find.
  virtual std::vector<Problem> problems_of(const Request& request) const = 0;
  /// A call of the problem: like the sample that the library noted, or typical if that is empty.
  virtual Request look_alike(const Problem& problem, const Fields& sample) const = 0;
  /// The request, moved to the smallest and the largest sizes that share its problem.
  virtual std::vector<Request> edges(const Problem& problem, const Request& request) const = 0;

  const std::string& name() const { return operation().name(); }
  /// The name of a problem's value for a trait that has labels.
  const std::string& label_of(const Problem& problem, std::size_t trait) const {
    return operation().traits()[trait].labels[static_cast<std::size_t>(problem[trait])];
  }
  Request completed(Request request) const { return complete(std::move(request), flags(), name()); }
};

/// The operations that a command knows.
using Catalog = std::vector<const WorkloadFamily*>;

const Catalog& built_in_catalog();
/// A name that ends in .json is a user's kernel. An unknown name is a usage error that lists the known ones.
const WorkloadFamily& family_named(const Catalog& catalog, const std::string& name);

}  // namespace kiln::tuner
