# What the build needs from the system. All that is missing is named in one message.

set(ws_missing "")

macro(ws_need found what)
  if(NOT ${found})
    string(APPEND ws_missing "  - ${what}\n")
  endif()
endmacro()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  ws_need(FALSE "g++ 12 or later; this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

# In a conda environment, its LLVM comes before the system's.
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config NAMES_PER_DIR)
if(LLVM_CONFIG AND NOT CMAKE_CROSSCOMPILING)
  execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(EXISTS ${llvm_prefix}/conda-meta)
    list(PREPEND CMAKE_PREFIX_PATH ${llvm_prefix})
  endif()
endif()
find_package(LLVM 22.1 CONFIG QUIET HINTS ${llvm_prefix})
ws_need(LLVM_FOUND "LLVM 22.1, with its headers and static libraries")
if(LLVM_FOUND)
  find_package(LLD CONFIG QUIET HINTS ${LLVM_LIBRARY_DIR}/cmake/lld)
  find_program(LLD_PROGRAM ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
endif()
ws_need(LLD_FOUND "lld 22.1, with its headers and static libraries")

find_library(ZSTD_ARCHIVE libzstd.a)
ws_need(ZSTD_ARCHIVE "Zstandard's static library, libzstd.a")
find_package(ZLIB QUIET)
ws_need(ZLIB_FOUND "zlib, with its header")
find_library(SLEEF_LIBRARY sleef)
ws_need(SLEEF_LIBRARY "SLEEF 3.5 or later, as libsleef.so")
find_program(PATCHELF patchelf)
ws_need(PATCHELF "patchelf")

if(NOT WARPSMITH_SANITIZE)
  find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  ws_need(Python_FOUND "Python 3.11 or later, with its headers")
endif()
if(WARPSMITH_TESTS)
  find_package(GTest QUIET)
  ws_need(GTest_FOUND "GoogleTest and GoogleMock")
  find_package(nlohmann_json QUIET)
  ws_need(nlohmann_json_FOUND "nlohmann's JSON library")
endif()

if(ws_missing)
  message(FATAL_ERROR "Warpsmith's build needs these, which were not found:\n${ws_missing}"
                      "On Debian 12, scripts/install-system-packages installs them. On any Linux, conda does, "
                      "without root: see docs/install.md.")
endif()
