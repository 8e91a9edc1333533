#include "types/composite.h"

#include "support/text.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace ws {

int64_t ElementType::bytes() const { return composite ? composite->bytes : size_of(dtype); }

int64_t ElementType::alignment() const {
  if (!composite) return size_of(component_of(dtype));
  if (composite->is_time()) return sizeof(int64_t);
  int64_t strictest = composite->kind == Composite::Kind::Text ? sizeof(char32_t) : 1;
  // A field that packing has put out of line cannot be used, and so asks for nothing.
  for (const Field& field : composite->fields)
    if (const int64_t own = field.type.alignment(); (field.offset | composite->bytes) % own == 0)
      strictest = std::max(strictest, own);
  return strictest;
}

std::string ElementType::name() const {
  return composite ? composite->name : std::string(name_of(dtype));
}

const Field* Composite::find_field(std::string_view wanted) const {
  const auto found = std::ranges::find(fields, wanted, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

const Composite* intern(const Composite& type, const std::string& identity) {
  static std::mutex mutex;
  static auto* const known = new std::map<std::string, Composite>;
  const std::scoped_lock lock(mutex);
  return &known->try_emplace(identity, type).first->second;
}

const Composite* time_type(Composite::Kind kind, const std::string& unit) {
  const std::string name = concat(kind == Composite::Kind::Date ? "datetime64" : "timedelta64",
                                  unit.empty() ? "" : "[" + unit + "]");
  return intern({kind, name, sizeof(int64_t), {}, unit}, name);
}

} // namespace ws
