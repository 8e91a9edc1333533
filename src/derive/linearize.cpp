// Forward mode. Each float that a derivative flows through gets a tangent, and each pointer to such
// floats a twin that points into the shadow:
//
//                          x = a[i];       dx = da[i]
//   b[i] = sin(a[i])  =>   y = sin(x);     dy = dx * cos(x)
//                          b[i] = y;       db[i] = dy
//
// A thread touches a shadow wherever it touches the array, so the result has no race that the
// kernel had not.

#include "derive/linearize.h"

#include "derive/products.h"
#include "derive/slopes.h"
#include "ir/rewriter.h"

namespace ws::derive {
namespace {

using namespace ir;

class Linearizer final : public Rewriter {
public:
  Linearizer(const Function& source, Builder& builder, const Activity& activity,
             bool guards_products)
      : Rewriter(source, builder), activity_(activity), guards_products_(guards_products),
        tangents_(source.value_count()) {}

  void run(const std::vector<Shadow>& given) {
    copy_parameters();
    Function& result = b.function();
    b.location = source.root().body().ops.front()->location;
    for (const Shadow& shadow : given) {
      Value* pointer = result.add_parameter(b.region(), Type::pointer());
      for (size_t word = 0; word < 2 * shadow.rank; ++word)
        result.add_parameter(b.region(), DType::Int64);
      if (shadow.parts == 0) tangents_[source.parameters()[shadow.word]->id] = pointer;
      for (size_t part = 0; part < shadow.parts; ++part) {
        const Value* number = source.parameters()[shadow.word + part];
        Value* wide = b.load(DType::Float64, b.offset(pointer, sizeof(double) * part));
        tangents_[number->id] = b.convert(wide, number->type.dtype);
      }
    }
    replacement(source.root()) = &result.root();
    rewrite_ops(source.root().body());
  }

  std::vector<std::shared_ptr<const Allocation>> shadows;

private:
  void rewrite(const Op& op) override {
    if (op.opcode == Opcode::Exit)
      return b.exit(*replacement(*op.target), with_tangents(op.target->results, op.operands));
    if (op.opcode == Opcode::Repeat)
      return b.repeat(with_tangents(op.parent->parameters, op.operands));
    if (op.is_structured()) return rewrite_structured(op);
    if (op.opcode == Opcode::Slopes) bind(op.result(), lookup(op.operands[0]));
    else copy(op);
    if (is_access(op)) access_shadow(op);
    else if (!op.results.empty() && activity_.is_active(op.result()))
      tangents_[op.result()->id] = tangent_of_result(op);
  }

  Value* tangent(const Value* value) const { return tangents_[value->id]; }
  Value* tangent_or_zero(const Value* value) {
    return tangent(value) ? tangent(value) : b.constant(value->type, 0);
  }

  Values with_tangents(const Values& receivers, const Values& given) {
    Values all = lookup_all(given);
    for (size_t at = 0; at < given.size(); ++at)
      if (activity_.is_active(receivers[at])) all.push_back(tangent_or_zero(given[at]));
    return all;
  }

  void bind_with_tangents(const Values& receivers, const Values& all) {
    if (all.empty()) return;
    size_t next = receivers.size();
    for (size_t at = 0; at < receivers.size(); ++at) {
      bind(receivers[at], all[at]);
      if (activity_.is_active(receivers[at])) tangents_[receivers[at]->id] = all[next++];
    }
  }

  void rewrite_structured(const Op& op) {
    Op* twin = replacement(op) =
        b.open(op.opcode,
               op.opcode == Opcode::Loop ? with_tangents(op.body().parameters, op.operands)
                                         : lookup_all(op.operands),
               op.imm<Hint>());
    for (size_t at = 0; at < op.regions.size(); ++at) {
      bind_with_tangents(op.regions[at]->parameters, twin->regions[at]->parameters);
      b.inside(*twin->regions[at], [&] { rewrite_ops(*op.regions[at]); });
    }
    b.close(*twin);
    bind_with_tangents(op.results, twin->results);
  }

  void access_shadow(const Op& op) {
    const Access original = Access::of(op);
    if (!activity_.is_active(original.pointer) || element_of(op).is_pointer) return;
    Access access = Access::of(op.opcode, lookup_all(op.operands));
    access.pointer = tangent(original.pointer);
    access.name = "the shadow of " + op.attributes.symbol;
    if (op.opcode == Opcode::Load) {
      if (activity_.is_active(op.result()))
        tangents_[op.result()->id] = b.load(element_of(op), access);
    } else if (op.opcode == Opcode::Store) {
      // An integer too may overwrite a float.
      access.value = tangent_or_zero(original.value);
      b.store(access);
    } else if (Value* change = tangent(original.value)) {
      access.value = change;
      b.atomic(AtomicKind::Add, access);
    }
  }

  Value* shadow_address(const std::shared_ptr<const Allocation>& original) {
    std::shared_ptr<const Allocation>& shadow = shadow_of_[original.get()];
    if (!shadow) shadows.push_back(shadow = std::make_shared<const Allocation>(*original));
    return b.address(shadow);
  }

  Value* tangent_of_result(const Op& op) {
    const Values x = lookup_all(op.operands);
    const auto dx = [&](size_t at) { return tangent_or_zero(op.operands[at]); };
    const auto negated = [&](size_t at) {
      return tangent(op.operands[at]) ? b.negate(dx(at)) : nullptr;
    };
    Value* result = lookup(op.result());
    switch (op.opcode) {
    case Opcode::Address: return shadow_address(op.attributes.allocation);
    case Opcode::Offset: return b.offset(dx(0), x[1]);
    case Opcode::Add: return sum_of(b, tangent(op.operands[0]), tangent(op.operands[1]));
    case Opcode::Sub: return sum_of(b, tangent(op.operands[0]), negated(1));
    case Opcode::Neg: return negated(0);
    case Opcode::Convert: return b.convert(dx(0), result->type.dtype);
    case Opcode::Select: return b.select(x[0], dx(1), dx(2));
    case Opcode::Min:
    case Opcode::Max: return b.select(b.eq(result, x[0]), dx(0), dx(1));
    case Opcode::Shuffle:
      return b.emit(op.opcode, result->type, {x[0], dx(1), x[2]}, op.attributes);
    case Opcode::Libdevice: return tangent(op.operands.back());
    default: break;
    }
    Value* total = nullptr;
    for (size_t at = 0; at < x.size(); ++at) {
      if (!carries_derivative(op, at) || !tangent(op.operands[at])) continue;
      Value* slope = slope_of(op, at, x, {b, result}).value();
      total =
          sum_of(b, total, guards_products_ ? times_slope(b, dx(at), slope) : b.mul(dx(at), slope));
    }
    return total;
  }

  const Activity& activity_;
  bool guards_products_;
  Values tangents_; ///< Null for zero.
  std::map<const Allocation*, std::shared_ptr<const Allocation>> shadow_of_;
};

/// The launch gives the original's bytes, rounded up, and then as many again.
class ShadowPlacer final : public Rewriter {
public:
  ShadowPlacer(const Function& source, Builder& builder, const Allocation* shadow)
      : Rewriter(source, builder), shadow_(shadow) {}

private:
  void rewrite(const Op& op) override {
    const Allocation* memory = op.attributes.allocation.get();
    const bool is_dynamic = memory && memory->space == Allocation::Space::DynamicShared;
    if (!is_dynamic && op.opcode != Opcode::DynamicSharedBytes) return copy(op);
    Value* total = b.emit(Opcode::DynamicSharedBytes, DType::Int32);
    Value* start = b.shl(b.shr(b.add(total, 31), 5), 4);
    if (!is_dynamic) return bind(op.result(), b.assume(b.sub(total, start), 0, total->range.high));
    if (!whole_) whole_ = op.attributes.allocation;
    bind(op.result(), b.offset(b.address(whole_), memory == shadow_ ? start : b.int64(0)));
  }

  const Allocation* shadow_;
  std::shared_ptr<const Allocation> whole_;
};

} // namespace

Linearized linearize(const Function& kernel, const Activity& activity,
                     const std::vector<Shadow>& shadows, bool guards_products) {
  auto result = std::make_unique<Function>(kernel.name());
  Builder builder(*result);
  Linearizer linearizer(kernel, builder, activity, guards_products);
  linearizer.run(shadows);
  return {std::move(result), std::move(linearizer.shadows)};
}

FunctionPtr place_dynamic_shadow(const Function& kernel, const Allocation* shadow) {
  return rewritten<ShadowPlacer>(kernel, shadow);
}

} // namespace ws::derive
