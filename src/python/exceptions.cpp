#include "python/exceptions.h"

#include "ir/errors.h"
#include "loader/loaded_kernel.h"
#include "types/abstract_value.h"

#include <algorithm>

namespace ws::python {
namespace {

template <typename... Arguments> void set_error(nb::handle maker, const Arguments&... arguments) {
  const nb::object error = maker(arguments...);
  PyErr_SetObject(error.type().ptr(), error.ptr());
}

std::vector<PyObject*>& raised_classes() {
  static std::vector<PyObject*> classes;
  return classes;
}

PyObject* exception_for(const loader::KernelFault& fault) {
  if (fault.raised()) return raised_classes().at(fault.raised()->exception);
  return nb::object(nb::module_::import_("builtins").attr(fault.exception_name().c_str())).ptr();
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const CompileError& error) {
    const Location& where = error.location();
    set_error(callbacks().compile_error, error.what(), where ? where->source->path.c_str() : "",
              where ? where->line : 0);
  } catch (const TypePromotionError& error) {
    set_error(callbacks().type_promotion_error, error.what());
  } catch (const LaunchError& error) {
    set_error(callbacks().launch_error, error.what());
  } catch (const loader::KernelFault& fault) {
    const char* advice =
        fault.kind() == FaultKind::ArrayIndex
            ? "\nIf the kernel means to reach past a row, WARPSMITH_BOUNDSCHECK=0 stops this check."
            : "";
    PyErr_SetString(exception_for(fault), (std::string(fault.what()) + advice).c_str());
  } catch (const runtime::OutOfMemory& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const runtime::DeviceError& error) {
    set_error(callbacks().device_error, error.what());
  }
}

} // namespace

void translate_exceptions() { nb::register_exception_translator(translate); }

std::shared_ptr<const frontend::ExceptionClass> exception_class(nb::handle type) {
  std::vector<PyObject*>& classes = raised_classes();
  const int64_t number = std::ranges::find(classes, type.ptr()) - classes.begin();
  if (number == std::ssize(classes)) classes.push_back(type.inc_ref().ptr());
  return std::make_shared<frontend::ExceptionClass>(text_of(type.attr("__name__")), number);
}

} // namespace ws::python
