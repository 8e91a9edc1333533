#pragma once

#include "analysis/provenance.h"

namespace ws::derive {

/// Which values and which memory of a kernel a derivative flows through: those that depend on a
/// dual argument, and on which a dual argument comes to depend.
class Activity {
public:
  struct Argument {
    size_t word; ///< A float, or the address of an array.
    bool is_dual;
    bool holds_only_floats; ///< So that any integer read from it is some float's bits.
  };

  /// Throws a CompileError for whatever lies on that way and has no derivative.
  Activity(const ir::Function& kernel, const std::vector<Argument>& arguments);

  /// Of a float, whether it has a tangent; of a pointer, whether its memory has a shadow.
  bool is_active(const ir::Value* value) const;

private:
  /// An integer that may be the bits of a float which depends on a dual argument.
  enum class Bits : uint8_t { No, Perhaps, Yes };

  struct Flow {
    bool is_varied = false;
    bool is_useful = false;
    Bits bits = Bits::No;
  };
  struct Root : Flow {
    bool is_dual = false;
    bool holds_only_floats = false;
    bool has_shadow = false;
  };

  void follow(const ir::Op& op);
  void follow_access(const ir::Op& op);
  void connect(const ir::Value* from, const ir::Value* to);
  template <typename Level> void raise(Level& known, Level found);
  void share_shadows(const ir::Op& op);
  void refuse_lost_derivative(const ir::Op& op) const;
  void refuse_lost_in_memory(const ir::Op& op) const;
  Flow& flow(const ir::Value* value) { return values_[value->id]; }

  analysis::Provenance provenance_;
  std::vector<Flow> values_;
  std::vector<Root> roots_;
  bool has_changed_ = true;
};

} // namespace ws::derive
