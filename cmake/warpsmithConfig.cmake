# Gives the targets warpsmith::runtime and warpsmith::runtime_static, and
#
#   warpsmith_add_kernels(<target> <file.py> [STATIC] [TARGETS cpu sm_90 ...] [BLOCKS 256 16x16 ...]
#                         [NAMESPACE <name>])

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

get_filename_component(_warpsmith_folder "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
# The interpreter of the environment that holds this package.
find_program(WARPSMITH_PYTHON python3 HINTS "${_warpsmith_folder}/../../../../bin" NO_CMAKE_FIND_ROOT_PATH)

if(NOT TARGET warpsmith::runtime)
  add_library(warpsmith::math SHARED IMPORTED)
  set_target_properties(warpsmith::math PROPERTIES
    IMPORTED_LOCATION "${_warpsmith_folder}/libwarpsmith_sleef.so")
  add_library(warpsmith::runtime SHARED IMPORTED)
  set_target_properties(warpsmith::runtime PROPERTIES
    IMPORTED_LOCATION "${_warpsmith_folder}/libwarpsmith_runtime.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_warpsmith_folder}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_LIBRARIES warpsmith::math)
endif()

# It is built by the program's own compiler, and only if something links it.
if(NOT TARGET warpsmith::runtime_static)
  string(REGEX REPLACE "([][*?])" "[\\1]" _warpsmith_pattern "${_warpsmith_folder}")
  file(GLOB_RECURSE _warpsmith_sources "${_warpsmith_pattern}/runtime-source/*.cpp")
  add_library(warpsmith_runtime_static STATIC EXCLUDE_FROM_ALL ${_warpsmith_sources})
  add_library(warpsmith::runtime_static ALIAS warpsmith_runtime_static)
  set_target_properties(warpsmith_runtime_static PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CXX_EXTENSIONS ON UNITY_BUILD OFF
    EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(warpsmith_runtime_static PRIVATE "${_warpsmith_folder}/runtime-source")
  target_include_directories(warpsmith_runtime_static SYSTEM PUBLIC "${_warpsmith_folder}/include")
  target_compile_features(warpsmith_runtime_static PUBLIC cxx_std_20)
  # The program's own flags must not change what it computes.
  target_compile_options(warpsmith_runtime_static PRIVATE
    -O2 -w -fexceptions -frtti -fno-fast-math -ffp-contract=off -fsigned-char)
  target_link_libraries(warpsmith_runtime_static PUBLIC -pthread ${CMAKE_DL_LIBS})
endif()

function(warpsmith_add_kernels target source)
  cmake_parse_arguments(PARSE_ARGV 2 given STATIC NAMESPACE "TARGETS;BLOCKS")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "warpsmith_add_kernels takes one file, and does not know: ${given_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(source "${source}" ABSOLUTE)
  get_filename_component(name "${source}" NAME_WLE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")

  set(options)
  if(given_TARGETS)
    list(JOIN given_TARGETS "," targets)
    list(APPEND options --target "${targets}")
  endif()
  foreach(block IN LISTS given_BLOCKS)
    list(APPEND options --block "${block}")
  endforeach()
  if(given_NAMESPACE)
    list(APPEND options --namespace "${given_NAMESPACE}")
  endif()

  # The package's own libraries are shared ones, for this machine's architecture.
  string(REPLACE arm64 aarch64 architecture "${CMAKE_SYSTEM_PROCESSOR}")
  if(architecture AND NOT architecture STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    list(APPEND options --arch "${architecture}")
    set(given_STATIC TRUE)
  endif()
  set(libraries warpsmith::runtime)
  if(given_STATIC)
    set(libraries warpsmith::runtime_static)
    find_library(WARPSMITH_SLEEF libsleef.a DOC "The SLEEF for kernels that use the static runtime")
    if(WARPSMITH_SLEEF)
      list(APPEND libraries "${WARPSMITH_SLEEF}")
    else()
      message(STATUS "The kernels of ${name} will use libm, which is slower than SLEEF. Set WARPSMITH_SLEEF to change that.")
      list(APPEND options --math libm)
    endif()
  endif()

  add_custom_command(
    OUTPUT "${folder}/${name}.o" "${folder}/${name}.h"
    COMMAND "${WARPSMITH_PYTHON}" -m warpsmith compile "${source}" --output "${folder}"
            --depfile "${folder}/${name}.d" ${options}
    DEPENDS "${source}"
    DEPFILE "${folder}/${name}.d"
    COMMENT "Compiling the kernels of ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${name}.o" "${folder}/${name}.h")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # This suits a target whichever form of target_link_libraries it uses.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
endfunction()

cmake_policy(POP)
