#include "python/exceptions.h"

#include "compiler/cpu_kernel.h"
#include "python/objects.h"

namespace ws::python {
namespace {

template <typename... Arguments> void set_error(const char* name, const Arguments&... arguments) {
  const nb::object type = nb::module_::import_("warpsmith._errors").attr(name);
  PyErr_SetObject(type.ptr(), type(arguments...).ptr());
}

PyObject* exception_for(ir::FaultKind kind) {
  switch (kind) {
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
    PyErr_SetString(exception_for(fault.kind()), fault.what());
  }
}

} // namespace

void translate_exceptions() { nb::register_exception_translator(translate); }

} // namespace ws::python
