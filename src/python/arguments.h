#pragma once

#include "python/adapters.h"
#include "python/dlpack.h"
#include "runtime/staging.h"
#include "types/argument_type.h"
#include "types/typing_rules.h"

#include <warpsmith/packing.h>

#include <forward_list>

namespace ws::python {

inline constexpr int max_tuple_depth = 32;

bool is_device_array(nb::handle object);

/// Where one of a launch's arrays lives.
struct ArrayArgument {
  const std::string* parameter;
  size_t word; ///< Which of the launch's words is its address.
  runtime::ByteRange bytes;
  bool writable;
  bool is_aligned_for_gpus;
  char order; ///< As Numba names it: C or F if it is contiguous as a whole, and otherwise A.
  runtime::Device* device = nullptr; ///< Null for a host array, such as NumPy's.
  runtime::Buffer* buffer = nullptr; ///< Of a device array.
  /// See ForeignArray.
  std::optional<runtime::Stream> stream = {};
  bool is_current_stream = false;
  nb::handle tensor = {}; ///< If it is PyTorch's.
};

/// The arguments of one launch: their types, and the words that the kernel reads. It keeps the
/// arrays' memory in place for as long as it lives, and must be destroyed with the GIL held.
class PackedArguments {
public:
  /// An ArgumentType stands for any value of that type, but gives nothing to launch with.
  /// Raises TypeError, ValueError or OverflowError, naming the parameter at fault.
  PackedArguments(const nb::tuple& arguments, const std::vector<std::string>& parameters,
                  Dialect dialect, const runtime::Stream* stream);

  PackedArguments(const PackedArguments&) = delete;
  PackedArguments& operator=(const PackedArguments&) = delete;
  ~PackedArguments();

  /// What messages call an array that a kernel has captured.
  static inline const std::string hidden_name = "<captured>";
  /// Adds arrays that are passed, but are no part of the signature.
  void add_hidden(nb::handle arrays);

  const Signature& signature() const { return signature_; }
  bool can_launch() const { return can_launch_; }
  std::span<uint64_t> words() { return words_; }
  const std::vector<ArrayArgument>& arrays() const { return arrays_; }
  /// The `order` of each array, in turn.
  std::string orders() const;
  /// The functions, dtypes and strings among them.
  const std::vector<nb::handle>& constants() const { return constants_; }
  /// An object that keeps all the arrays' memory.
  nb::object owners() const;

private:
  struct View : Py_buffer {
    View() : Py_buffer{} {}
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    ~View() { PyBuffer_Release(this); }
  };

  ArgumentType pack(nb::handle argument, int depth);
  ArgumentType pack_plain(nb::handle argument, int depth);
  ArgumentType pack_adapter(nb::handle object, int depth);
  ArgumentType pack_type(const ArgumentType& type);
  ArgumentType pack_wrapped_number(nb::handle object, const Composite& type);
  void pack_python_float(double number);
  ArgumentType pack_python_int(nb::handle argument);
  ArgumentType pack_numpy_scalar(nb::handle scalar);
  ArgumentType pack_numpy_array(nb::handle array);
  ArgumentType pack_device_array(nb::handle array);
  ArgumentType pack_foreign_array(nb::handle object);
  ArgumentType pack_array(void* data, ElementType element, std::span<const int64_t> extents,
                          std::span<const int64_t> strides, bool writable);
  std::pair<const Py_buffer&, ElementType> view_of(nb::handle object);
  [[noreturn]] void refuse(PyObject* error, const std::string& problem) const;

  nb::object arguments_;
  Dialect dialect_;
  const runtime::Stream* stream_;
  const std::string* parameter_ = nullptr;
  bool can_launch_ = true;
  Signature signature_;
  warpsmith::detail::Words words_;
  std::vector<uint32_t> python_floats_; ///< Which words they are.
  std::vector<ArrayArgument> arrays_;
  std::forward_list<View> views_;
  std::vector<nb::object> imports_;
  std::vector<nb::handle> constants_;
};

} // namespace ws::python
