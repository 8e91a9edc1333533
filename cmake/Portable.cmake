# Makes the binaries run on systems whose C++ library is older than the compiler's.

foreach(target _core warpsmith_runtime)
  target_link_options(${target} PRIVATE -static-libstdc++)
  # Conda's compiler would send the loader to its own folder.
  add_custom_command(TARGET ${target} POST_BUILD COMMAND ${PATCHELF} --remove-rpath $<TARGET_FILE:${target}> VERBATIM)
endforeach()

# Memory and exceptions pass between the runtime and the program, so these must be the program's own. Every libstdc++
# has them. Linking against this stand-in keeps the static library's copies out.
set(shared_with_program __cxa_get_globals __cxa_get_globals_fast _Znwm _Znam _ZdlPv _ZdlPvm _ZdaPv _ZdaPvm
                        _ZnwmRKSt9nothrow_t _ZnwmSt11align_val_t _ZdlPvSt11align_val_t _ZdlPvmSt11align_val_t)
list(TRANSFORM shared_with_program REPLACE ".+" "void \\0(void) {}")
list(JOIN shared_with_program "\n" definitions)
file(CONFIGURE OUTPUT any_libstdcxx.c CONTENT "${definitions}\n")
add_library(any_libstdcxx SHARED ${PROJECT_BINARY_DIR}/any_libstdcxx.c)
set_target_properties(any_libstdcxx PROPERTIES NO_SONAME ON SKIP_BUILD_RPATH ON)
target_link_options(any_libstdcxx PRIVATE LINKER:-soname,libstdc++.so.6)
target_link_libraries(warpsmith_runtime PRIVATE any_libstdcxx)
set_target_properties(warpsmith_runtime PROPERTIES SKIP_BUILD_RPATH ON)
