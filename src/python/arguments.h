#pragma once

#include "python/objects.h"
#include "types/argument_type.h"
#include "types/typing_rules.h"

#include <forward_list>

namespace ws::python {

inline constexpr int max_tuple_depth = 32;

/// Instances of `type` keep their elements in a NumPy array named `_memory`.
void register_device_array(nb::handle type);
bool is_device_array(nb::handle object);

/// The arguments of one launch: their types, and the words that the kernel reads. It keeps the
/// arrays' memory in place for as long as it lives, and must be destroyed with the GIL held.
class PackedArguments {
public:
  /// Raises TypeError, ValueError or OverflowError, naming the parameter at fault.
  PackedArguments(const nb::tuple& arguments, const std::vector<std::string>& parameters,
                  Dialect dialect);

  const Signature& signature() const { return signature_; }
  const uint64_t* words() const { return words_.data(); }

private:
  struct View : Py_buffer {
    View() : Py_buffer{} {}
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    ~View() { PyBuffer_Release(this); }
  };

  ArgumentType pack(nb::handle argument, int depth);
  void pack_python_float(double number);
  ArgumentType pack_python_int(nb::handle argument);
  ArgumentType pack_numpy_scalar(nb::handle scalar);
  ArgumentType pack_array(nb::handle array);
  std::pair<const Py_buffer&, DType> view_of(nb::handle object);
  [[noreturn]] void refuse(PyObject* error, const std::string& problem) const;

  Dialect dialect_;
  const std::string* parameter_ = nullptr;
  Signature signature_;
  std::vector<uint64_t> words_;
  std::vector<size_t> python_floats_;
  std::forward_list<View> views_;
};

} // namespace ws::python
