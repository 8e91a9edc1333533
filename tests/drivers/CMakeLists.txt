# The mock drivers, with the interpreters behind them. scripts/emulate builds this folder alone.
cmake_minimum_required(VERSION 3.25)
project(mock_drivers LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(nlohmann_json REQUIRED)
find_program(LLVM_OBJDUMP NAMES llvm-objdump-22 llvm-objdump REQUIRED)

file(GLOB_RECURSE interpreter_sources CONFIGURE_DEPENDS ../interpreters/*.cpp)
add_library(interpreters STATIC ${interpreter_sources})
target_include_directories(interpreters PUBLIC ..)
target_link_libraries(interpreters PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(interpreters PRIVATE LLVM_OBJDUMP="${LLVM_OBJDUMP}")
# Floats must round exactly as they are written, in whichever mode is set.
target_compile_options(interpreters PUBLIC -O2 -Wall -Wextra -Wno-missing-field-initializers
                                           -frounding-math -ffp-contract=off)

# Each is in a folder of its own, so that a search path can offer one without the other.
file(GLOB driver_sources CONFIGURE_DEPENDS *.cpp)
foreach(kind cuda hip)
  add_library(mock_${kind} SHARED ${driver_sources})
  target_include_directories(mock_${kind} PRIVATE ../../src)
  target_link_libraries(mock_${kind} PRIVATE interpreters)
  set_target_properties(mock_${kind} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${kind})
endforeach()
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(mock_hip PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 7 COMPILE_DEFINITIONS MOCK_HIP
                                          EXPORT_COMPILE_COMMANDS OFF)
