#include "frontend/join.h"

#include <algorithm>

namespace ws::frontend {

Join::Join(const Context& context, ir::Op& op, Variables before,
           const std::vector<std::string>& names, std::string subject)
    : context_(context), op_(op), before_(std::move(before)), names_(names),
      subject_(std::move(subject)) {}

void Join::add(State state) {
  paths_.push_back({&context_.b.region(), context_.b.location, std::move(state)});
}

template <typename Pick>
Value Join::pattern_of(const Pick& pick, const std::string& subject) const {
  std::optional<Value> pattern;
  for (const Path& path : paths_)
    if (const Value* value = pick(path))
      pattern = pattern ? unify(context_.rules, *pattern, *value, subject) : *value;
  Value fitting = pattern.value_or(Value{});
  for (const Path& path : paths_)
    if (const Value* value = pick(path)) fitting = require_fit(fitting, *value, subject);
  const bool is_incomplete = !std::ranges::all_of(paths_, pick);
  return is_incomplete && needs_assigning(fitting) ? unassigned_on_some_path(subject) : fitting;
}

bool Join::needs_result(size_t slot) const {
  const std::shared_ptr<const Value>& first = paths_.front().state.variables[slot];
  const auto differs = [&](const Path& path) { return path.state.variables[slot] != first; };
  if (std::ranges::any_of(paths_, differs)) return true;
  if (!first || first == before_[slot]) return false;
  const auto* scalar = first->as<builtins::Scalar>();
  return !scalar || !scalar->is_constant;
}

std::optional<State> Join::finish() {
  if (paths_.empty()) return std::nullopt;

  const Value value_pattern =
      pattern_of([](const Path& path) { return &path.state.value; }, subject_);
  std::vector<std::pair<size_t, Value>> merged;
  for (size_t slot = 0; slot < before_.size(); ++slot) {
    if (!needs_result(slot)) continue;
    const auto pick = [slot](const Path& path) { return path.state.variables[slot].get(); };
    merged.emplace_back(slot, pattern_of(pick, variable_subject(names_[slot])));
  }

  ir::Builder& b = context_.b;
  const Location here = b.location;
  for (const Path& path : paths_) {
    b.location = path.location;
    b.inside(*path.region, [&] {
      ir::Values parts;
      flatten(b, &path.state.value, value_pattern, parts);
      for (const auto& [slot, pattern] : merged)
        flatten(b, path.state.variables[slot].get(), pattern, parts);
      b.exit(op_, std::move(parts));
    });
  }
  b.location = here;

  std::span<ir::Value* const> results(op_.results);
  State after{paths_.front().state.variables, rebuild(value_pattern, results)};
  for (const auto& [slot, pattern] : merged)
    after.variables[slot] = std::make_shared<const Value>(rebuild(pattern, results));
  return after;
}

} // namespace ws::frontend
