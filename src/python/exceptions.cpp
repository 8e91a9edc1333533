#include "python/exceptions.h"

#include "compiler/loaded_kernel.h"

#include <algorithm>

namespace ws::python {
namespace {

template <typename... Arguments> void set_error(const char* name, const Arguments&... arguments) {
  const nb::object type = nb::module_::import_("warpsmith._errors").attr(name);
  PyErr_SetObject(type.ptr(), type(arguments...).ptr());
}

std::vector<PyObject*>& raised_classes() {
  static std::vector<PyObject*> classes;
  return classes;
}

PyObject* exception_for(const compiler::KernelFault& fault) {
  switch (fault.kind()) {
  case ir::FaultKind::Raise: return raised_classes().at(fault.exception());
  case ir::FaultKind::ArrayIndex:
  case ir::FaultKind::TupleIndex: return PyExc_IndexError;
  case ir::FaultKind::Broadcast:
  case ir::FaultKind::ZeroStep: return PyExc_ValueError;
  case ir::FaultKind::RangeBound: return PyExc_OverflowError;
  default: return PyExc_RuntimeError;
  }
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const CompileError& error) {
    const Location& where = error.location();
    set_error("CompileError", error.what(), where ? where->source->path.c_str() : "",
              where ? where->line : 0);
  } catch (const LaunchError& error) {
    set_error("LaunchError", error.what());
  } catch (const compiler::KernelFault& fault) {
    PyErr_SetString(exception_for(fault), fault.what());
  } catch (const runtime::OutOfMemory& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const runtime::DeviceError& error) {
    set_error("DeviceError", error.what());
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
