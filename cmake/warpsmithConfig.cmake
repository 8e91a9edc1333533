# Gives the target warpsmith::runtime, and
#
#   warpsmith_add_kernels(<target> <file.py> [TARGETS cpu sm_90 ...] [BLOCKS 256 16x16 ...]
#                         [NAMESPACE <name>])

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

get_filename_component(_warpsmith_folder "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
# The interpreter of the environment that holds this package.
find_program(WARPSMITH_PYTHON python3 HINTS "${_warpsmith_folder}/../../../../bin")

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

function(warpsmith_add_kernels target source)
  cmake_parse_arguments(PARSE_ARGV 2 given "" NAMESPACE "TARGETS;BLOCKS")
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
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES warpsmith::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES warpsmith::runtime)
endfunction()

cmake_policy(POP)
