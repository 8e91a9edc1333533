// The instructions that run once for a wavefront: arithmetic, branches and loads.

#include "interpreters/amd/arithmetic.h"
#include "interpreters/amd/statement.h"

#include <cstring>

namespace interpreter::amd {
namespace {

struct Inputs {
  u64 a;
  u64 b;
  u64 old; ///< What the destination holds.
  bool& scc;
};

struct ScalarOperation {
  Type result;
  std::vector<Type> sources;
  std::function<u64(Inputs)> compute;
};

u64 with_carry(Inputs in, u64 exact) { return in.scc = exact >> 32 != 0, exact; }

u64 with_overflow(Inputs in, i64 exact) {
  in.scc = exact != sign_extended(exact, 32);
  return exact;
}

u64 first_if(Inputs in, bool condition) { return in.scc = condition, condition ? in.a : in.b; }

i64 word(u64 x) { return sign_extended(x, 32); }

class Table {
public:
  Table() {
    add_sums();
    add_conversions();
    for (const char* width : {"32", "64"}) add_logic(width), add_bit_counts(width);
  }

  std::map<std::string, ScalarOperation> operations;

private:
  using Compute = std::function<u64(Inputs)>;

  void add(const std::string& name, Type result, std::vector<Type> sources, Compute compute) {
    operations["s_" + name] = {result, std::move(sources), std::move(compute)};
  }

  /// SCC then says whether the result is not zero.
  void add_tested(const std::string& name, Type result, std::vector<Type> sources,
                  const Compute& compute) {
    add(name, result, std::move(sources), [=](Inputs in) {
      const u64 value = low_bits(compute(in), result.bits);
      return in.scc = value != 0, value;
    });
  }

  void add_sums() {
    const auto binary = [&](const std::string& name, const Compute& compute) {
      add(name, b32, {b32, b32}, compute);
    };
    binary("add_u32", [](Inputs in) { return with_carry(in, in.a + in.b); });
    binary("sub_u32", [](Inputs in) { return with_carry(in, in.a - in.b); });
    binary("addc_u32", [](Inputs in) { return with_carry(in, in.a + in.b + bit_at(0, in.scc)); });
    binary("subb_u32", [](Inputs in) { return with_carry(in, in.a - in.b - bit_at(0, in.scc)); });
    binary("add_i32", [](Inputs in) { return with_overflow(in, word(in.a) + word(in.b)); });
    binary("sub_i32", [](Inputs in) { return with_overflow(in, word(in.a) - word(in.b)); });
    for (const int shift : {1, 2, 3, 4})
      binary("lshl" + std::to_string(shift) + "_add_u32",
             [=](Inputs in) { return with_carry(in, (in.a << shift) + in.b); });
    binary("mul_i32", [](Inputs in) { return in.a * in.b; });
    binary("mul_hi_u32", [](Inputs in) { return in.a * in.b >> 32; });
    binary("mul_hi_i32", [](Inputs in) { return word(in.a) * word(in.b) >> 32; });
    binary("min_u32", [](Inputs in) { return first_if(in, in.a < in.b); });
    binary("max_u32", [](Inputs in) { return first_if(in, in.a > in.b); });
    binary("min_i32", [](Inputs in) { return first_if(in, word(in.a) < word(in.b)); });
    binary("max_i32", [](Inputs in) { return first_if(in, word(in.a) > word(in.b)); });
    add_tested("abs_i32", b32, {b32}, [](Inputs in) { return std::abs(word(in.a)); });
    add_tested("absdiff_i32", b32, {b32, b32},
               [](Inputs in) { return std::abs(word(in.a - in.b)); });
    add("addk_i32", b32, {b32},
        [](Inputs in) { return with_overflow(in, word(in.old) + sign_extended(in.a, 16)); });
    add("mulk_i32", b32, {b32}, [](Inputs in) { return in.old * sign_extended(in.a, 16); });
  }

  void add_conversions() {
    for (const char* name : {"movk_i32", "sext_i32_i16"})
      add(name, b32, {b32}, [](Inputs in) { return sign_extended(in.a, 16); });
    add("sext_i32_i8", b32, {b32}, [](Inputs in) { return sign_extended(in.a, 8); });
    for (const std::string halves : {"ll", "lh", "hl", "hh"})
      add("pack_" + halves + "_b32_b16", b32, {b32, b32}, [=](Inputs in) {
        const auto pick = [](u64 x, char which) { return which == 'h' ? x >> 16 : x & 0xffff; };
        return pick(in.a, halves[0]) | pick(in.b, halves[1]) << 16;
      });
  }

  void add_logic(const std::string& width) {
    const Type type = Type::named("b" + width);
    const Type with_sign = Type::named("i" + width);
    const u32 bits = type.bits;
    const auto bitwise = [&](const std::string& name, const Compute& compute) {
      add_tested(name + "_b" + width, type, {type, type}, compute);
    };
    bitwise("and", [](Inputs in) { return in.a & in.b; });
    bitwise("or", [](Inputs in) { return in.a | in.b; });
    bitwise("xor", [](Inputs in) { return in.a ^ in.b; });
    bitwise("andn2", [](Inputs in) { return in.a & ~in.b; });
    bitwise("orn2", [](Inputs in) { return in.a | ~in.b; });
    bitwise("nand", [](Inputs in) { return ~(in.a & in.b); });
    bitwise("nor", [](Inputs in) { return ~(in.a | in.b); });
    bitwise("xnor", [](Inputs in) { return ~(in.a ^ in.b); });
    add_tested("not_b" + width, type, {type}, [](Inputs in) { return ~in.a; });
    add("mov_b" + width, type, {type}, [](Inputs in) { return in.a; });
    add("cselect_b" + width, type, {type, type}, [](Inputs in) { return in.scc ? in.a : in.b; });

    add_tested("lshl_b" + width, type, {type, b32}, [=](Inputs in) { return in.a << in.b % bits; });
    add_tested("lshr_b" + width, type, {type, b32}, [=](Inputs in) { return in.a >> in.b % bits; });
    add_tested("ashr_i" + width, type, {with_sign, b32},
               [=](Inputs in) { return sign_extended(in.a, bits) >> in.b % bits; });
    for (const Type source : {type, with_sign})
      add_tested((source.is_signed ? "bfe_i" : "bfe_u") + width, type, {source, b32},
                 [=](Inputs in) {
                   return bit_field(in.a, in.b % bits, in.b >> 16 & 127, source.integer());
                 });
    add("bfm_b" + width, type, {b32, b32},
        [=](Inputs in) { return ones(in.a % bits) << in.b % bits; });
    add("bitset0_b" + width, type, {b32}, [=](Inputs in) { return in.old & ~bit_at(in.a % bits); });
    add("bitset1_b" + width, type, {b32}, [=](Inputs in) { return in.old | bit_at(in.a % bits); });
  }

  void add_bit_counts(const std::string& width) {
    const Type type = Type::named("b" + width);
    const u32 bits = type.bits;
    add("brev_b" + width, type, {type}, [=](Inputs in) { return reversed_bits(in.a, bits); });
    add_tested("bcnt1_i32_b" + width, b32, {type}, [](Inputs in) { return std::popcount(in.a); });
    add_tested("bcnt0_i32_b" + width, b32, {type},
               [=](Inputs in) { return bits - std::popcount(in.a); });
    add("ff1_i32_b" + width, b32, {type}, [](Inputs in) { return trailing_zeros(in.a); });
    add("flbit_i32_b" + width, b32, {type}, [=](Inputs in) { return leading_zeros(in.a, bits); });
    add(bits == 32 ? "flbit_i32" : "flbit_i32_i64", b32, {Type::named("i" + width)},
        [=](Inputs in) { return leading_sign_bits(in.a, bits); });
  }
};

const ScalarOperation& scalar_operation(const std::string& name) {
  // Never destroyed: work that is still queued runs at exit.
  static const auto* const table = new Table;
  const auto found = table->operations.find(name);
  if (found == table->operations.end()) refuse("unknown instruction");
  return found->second;
}

Step arithmetic(const Statement& s) {
  const ScalarOperation& operation = scalar_operation(s.name);
  s.require_operands(operation.sources.size() + 1);
  return [&operation, result = s.operands[0].first, a = s.operands[1],
          b = s.operands.back()](Wave& wave) {
    const u32 bits = operation.result.bits;
    wave.set_scalar(result, bits,
                    operation.compute({a.read(wave, operation.sources.front()),
                                       b.read(wave, operation.sources.back()),
                                       wave.scalar(result, bits), wave.scc}));
  };
}

Step save_exec(const Statement& s) {
  s.require_operands(2);
  const ScalarOperation& operation = scalar_operation("s_" + s.words[1] + "_" + s.words.back());
  return [&operation, saved = s.operands[0].first, source = s.operands[1]](Wave& wave) {
    const u64 old = wave.active();
    wave.set_mask(exec, operation.compute({source.read_mask(wave), old, 0, wave.scc}));
    wave.set_mask(saved, old);
  };
}

Step compare(const Statement& s) {
  s.require_operands(2);
  const Type type = Type::named(s.words.back());
  const Operand a = s.operands[0];
  Operand b = s.operands[1];
  if (s.word(1).starts_with("bitcmp"))
    return [=, wanted = s.word(1) == "bitcmp1"](Wave& wave) {
      wave.scc = has_bit(a.read(wave, type), b.read(wave, b32) % type.bits) == wanted;
    };
  if (s.word(1) == "cmpk") b.number = static_cast<u64>(Integer{16, type.is_signed}(b.number));
  return [=, holds = comparison(s.word(2), type)](Wave& wave) {
    wave.scc = holds(a.read(wave, type), b.read(wave, type));
  };
}

u64 instruction_at(const Context& context, u64 address) {
  const auto found = context.numbers->find(address);
  if (found == context.numbers->end()) refuse("a jump is to no instruction");
  return found->second;
}

Step branch(const Statement& s, const Context& context) {
  s.require_operands(1);
  const u64 target =
      instruction_at(context, context.next_address + 4 * sign_extended(s.operands[0].number, 16));
  const std::string_view condition = s.word(2);
  const bool wanted = condition.ends_with('1') || condition.ends_with("nz");
  if (condition.empty()) return [=](Wave& wave) { wave.next = target; };
  if (condition.starts_with("scc"))
    return [=](Wave& wave) { wave.next = wave.scc == wanted ? target : wave.next; };
  if (!condition.starts_with("vcc") && !condition.starts_with("exec"))
    refuse("unknown instruction");
  return [=, tested = condition.starts_with("vcc") ? vcc : exec](Wave& wave) {
    wave.next = (wave.mask(tested) != 0) == wanted ? target : wave.next;
  };
}

/// `s_getpc`, `s_setpc`, and `s_swappc`, which is both.
Step use_counter(const Statement& s, const Context& context) {
  return [context, gets = s.word(1) != "setpc", sets = s.word(1) != "getpc",
          result = s.operands.at(0).first, target = s.operands.back()](Wave& wave) {
    if (sets) wave.next = instruction_at(context, target.read(wave, b64) - context.base);
    if (gets) wave.set_scalar(result, 64, context.base + context.next_address);
  };
}

Step load(Statement& s) {
  s.require_operands(3);
  s.take("glc");
  return [result = s.operands[0], base = s.operands[1], offset = s.operands[2],
          more = s.take_number("offset")](Wave& wave) {
    const bool is_register = offset.kind == Operand::Kind::Scalar;
    const u64 address =
        base.read(wave, b64) + (is_register ? offset.read(wave, b32) : offset.number) + more;
    require_alignment(address, 4);
    // LLVM widens a load to a power of two. What lies past the end is then never used.
    const std::byte* data = wave.memory->at(address, 1);
    const Memory::Region& region = *wave.memory->find(address);
    std::fill_n(&wave.scalars[result.first], result.count, static_cast<u32>(junk));
    std::memcpy(&wave.scalars[result.first], data,
                std::min(u64{4} * result.count, region.first + region.bytes - address));
  };
}

/// An index outside the registers reads the first, and writes nothing.
Step move_indexed(const Statement& s) {
  s.require_operands(2);
  return [type = Type::named(s.word(2)), indexes_source = s.word(1) == "movrels",
          result = s.operands[0].first, source = s.operands[1]](Wave& wave) {
    const u64 indexed = u64{indexes_source ? source.first : result} + wave.scalars[m0];
    if (indexes_source)
      wave.set_scalar(result, type.bits, wave.scalar(indexed < vcc ? indexed : 0, type.bits));
    else if (indexed < vcc) wave.set_scalar(indexed, type.bits, source.read(wave, type));
  };
}

} // namespace

Step decode_scalar(Statement& s, const Context& context) {
  const std::string_view verb = s.word(1);
  if (s.name == "s_endpgm") return [](Wave& wave) { wave.state = Wave::State::Ended; };
  if (s.name == "s_barrier") return [](Wave& wave) { wave.state = Wave::State::AtBarrier; };
  if (s.name == "s_trap" || s.name == "s_code_end") return [](Wave&) { refuse("a trap"); };
  if (verb == "branch" || verb == "cbranch") return branch(s, context);
  if (verb == "getpc" || verb == "setpc" || verb == "swappc") return use_counter(s, context);
  if (verb == "load") return load(s);
  if (verb == "cmp" || verb == "cmpk" || verb == "bitcmp0" || verb == "bitcmp1") return compare(s);
  if (verb == "movrels" || verb == "movreld") return move_indexed(s);
  return s.word(2) == "saveexec" ? save_exec(s) : arithmetic(s);
}

} // namespace interpreter::amd
