# The Python extension module.

find_package(nanobind CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS src/python/*.cpp src/xla/*.cpp)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN warpsmith ${binding_sources})
target_link_libraries(_core PRIVATE ws_compiler)
# XLA's FFI is headers alone, which come with jaxlib.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(jaxlib.__path__[0], end='')"
                OUTPUT_VARIABLE jaxlib_folder COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(_core SYSTEM PRIVATE ${jaxlib_folder}/include)
# Numba and JAX bring LLVMs of their own into the process; ours must be invisible to them.
target_link_options(_core PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
install(TARGETS _core LIBRARY DESTINATION warpsmith)
install(FILES python/warpsmith.pth DESTINATION .)
