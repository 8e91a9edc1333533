cmake_minimum_required(VERSION 3.25)
file(STRINGS python/warpsmith/__init__.py version_line REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(warpsmith VERSION ${version} LANGUAGES C CXX)

option(WARPSMITH_TESTS "Define the C++ tests, as the target warpsmith_tests" OFF)
option(WARPSMITH_PORTABLE "Link the C++ library in, for a manylinux wheel" OFF)
set(WARPSMITH_SANITIZE "" CACHE STRING "Sanitizers for a build of the C++ tests alone, such as thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR "Warpsmith builds only on Linux, for x86_64 and aarch64.")
endif()

include(cmake/Needs.cmake)
include(cmake/Llvm.cmake)
include(cmake/Bundled.cmake)

add_library(ws_options INTERFACE)
target_include_directories(ws_options INTERFACE src include)
# Constant folding has to round as kernels do, and `char` is unsigned by default on Arm.
target_compile_options(ws_options INTERFACE -Wall -Wextra -Wno-psabi -ffp-contract=off -fsigned-char -ffunction-sections)

if(WARPSMITH_SANITIZE)
  # LLVM's headers act differently under a sanitizer, and would not match its libraries.
  target_compile_options(ws_options INTERFACE -fno-sanitize-recover=all
    $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,ws_codegen>>:-fsanitize=${WARPSMITH_SANITIZE}>)
  target_link_options(ws_options INTERFACE -fsanitize=${WARPSMITH_SANITIZE})
endif()

# One library for each folder of src that has sources. docs/architecture.md says what each may use.
function(ws_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(ws_${name} STATIC ${sources})
  target_link_libraries(ws_${name} PUBLIC ws_options ${ARGN})
endfunction()

find_package(Threads REQUIRED)
ws_layer(support)
ws_layer(types ws_support)
ws_layer(ir ws_types)
ws_layer(builtins ws_ir)
ws_layer(frontend ws_builtins)
ws_layer(analysis ws_ir)
ws_layer(optimize ws_analysis)
ws_layer(passes ws_analysis)
ws_layer(derive ws_analysis)
ws_layer(cpu ws_passes ws_optimize)
ws_layer(gpu ws_cpu)
ws_layer(codegen ws_ir)
ws_layer(runtime ws_types Threads::Threads ${CMAKE_DL_LIBS})
ws_layer(loader ws_runtime)
ws_layer(compiler ws_frontend ws_derive ws_cpu ws_gpu ws_codegen ws_loader)

target_compile_definitions(ws_compiler PRIVATE WARPSMITH_VERSION="${PROJECT_VERSION}")
target_link_libraries(ws_codegen PRIVATE ws_llvm ${CMAKE_DL_LIBS})
target_compile_definitions(ws_codegen PRIVATE WARPSMITH_SLEEF_FILE="${WARPSMITH_SLEEF_FILE}"
                                              WARPSMITH_OCML_FILE="${WARPSMITH_OCML_FILE}")

if(NOT WARPSMITH_SANITIZE)
  include(cmake/Binding.cmake)
  include(cmake/Library.cmake)
endif()
if(WARPSMITH_PORTABLE)
  include(cmake/Portable.cmake)
endif()

if(WARPSMITH_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/cpp/*.cpp)
  add_executable(warpsmith_tests EXCLUDE_FROM_ALL ${test_sources})
  target_link_libraries(warpsmith_tests PRIVATE ws_compiler GTest::gmock GTest::gtest_main nlohmann_json::nlohmann_json)
  target_compile_definitions(warpsmith_tests PRIVATE WARPSMITH_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data"
                                                     WARPSMITH_PASS_CASES="${PROJECT_SOURCE_DIR}/tests/passes")

  add_executable(runtime_tests EXCLUDE_FROM_ALL tests/cpp/runtime_test.cpp)
  target_link_libraries(runtime_tests PRIVATE ws_runtime GTest::gmock GTest::gtest_main)
  set_target_properties(runtime_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

  # For the linters. The tests use the copy that scripts/emulate builds.
  add_subdirectory(tests/drivers EXCLUDE_FROM_ALL)
endif()
