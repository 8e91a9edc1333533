# cmake -B build -Dwarpsmith_DIR=$(python -m warpsmith cmake-dir) && cmake --build build

cmake_minimum_required(VERSION 3.20)
project(estimate LANGUAGES CXX)

set(KERNEL_TARGETS cpu CACHE STRING "Such as cpu;sm_90;gfx942")
set(KERNEL_BLOCKS 256 CACHE STRING "The block shapes that get code of their own")
option(STATIC_RUNTIME "Link Warpsmith's runtime into the program" OFF)
if(STATIC_RUNTIME)
  set(linkage STATIC)
endif()

find_package(warpsmith REQUIRED)
add_executable(estimate main.cpp)
warpsmith_add_kernels(estimate kernels.py TARGETS ${KERNEL_TARGETS} BLOCKS ${KERNEL_BLOCKS} ${linkage})
