#include "compiler/kernel.h"

namespace ws::compiler {

Specialization* Kernel::find(const Signature& signature, bool x64) const {
  for (const std::shared_ptr<Specialization>& known : specializations_)
    if (known->signature == signature && known->x64 == x64) return known.get();
  return nullptr;
}

Specialization& Kernel::specialize(const frontend::SourceFunction& source,
                                   const frontend::Request& request) {
  TypedCode code = type_kernel(source, request);
  // Looking up captured names runs Python, during which another thread may have done the same.
  if (Specialization* known = find(request.signature, request.x64)) return *known;
  return *specializations_.emplace_back(
      std::make_shared<Specialization>(request.signature, request.x64, std::move(code), options));
}

} // namespace ws::compiler
