#include "runtime/engine/neighbourhood.hpp"

#include <algorithm>
#include <set>

namespace kiln {
namespace {

std::set<std::int64_t> values_near(const Trait& trait, std::int64_t centre, double reach) {
  std::set<std::int64_t> values{centre};
  const auto add = [&](std::int64_t value) {
    const bool is_near = trait.distance(centre, value) <= reach;
    if (is_near) values.insert(value);
    return is_near;
  };
  if (!trait.labels.empty()) {
    for (std::int64_t label = 0; label < std::ssize(trait.labels); ++label) add(label);
    return values;
  }
  for (std::int64_t size = trait.buckets.first; size <= trait.buckets.last; size <<= trait.buckets.bits)
    add(size);
  for (std::int64_t size = centre + 1; size <= trait.exact_to && add(size);) ++size;
  for (std::int64_t size = std::min(centre - 1, trait.exact_to); size > 0 && add(size);) --size;
  return values;
}

}  // namespace

Neighbourhood::Neighbourhood(const Problem& centre) {
  const std::vector<Trait>& traits = centre.operation->traits();
  for (std::size_t i = 0; i < traits.size(); ++i) {
    std::vector<Neighbour>& fields = fields_.emplace_back();
    for (const std::int64_t value : values_near(traits[i], centre[i], centre.operation->reach()))
      fields.push_back({traits[i].name + '=' + traits[i].text_of(value) + (i + 1 < traits.size() ? " " : ""),
                        traits[i].distance(centre[i], value)});
    std::ranges::sort(fields, {}, &Neighbour::text);
  }
}

std::optional<Neighbourhood::Neighbour> Neighbourhood::first_from(std::string_view start,
                                                                  double bound) const {
  Neighbour found;
  if (!complete(0, start, bound, found)) return std::nullopt;
  return found;
}

/// `start` is what is left of it after the earlier traits, or nothing once they have passed it.
bool Neighbourhood::complete(std::size_t trait, std::string_view start, double bound,
                             Neighbour& partial) const {
  if (trait == fields_.size()) return start.empty();
  const std::size_t length = partial.text.size();
  const double distance = partial.distance;
  for (const Neighbour& field : fields_[trait]) {
    if (distance + field.distance >= bound) continue;
    const bool is_on_start = start.starts_with(field.text);
    if (!is_on_start && field.text < start) continue;
    partial.text.resize(length);
    partial.text += field.text;
    partial.distance = distance + field.distance;
    if (complete(trait + 1, is_on_start ? start.substr(field.text.size()) : "", bound, partial)) return true;
  }
  return false;
}

}  // namespace kiln
