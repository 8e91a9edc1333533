cmake_minimum_required(VERSION 3.20)
project(library_test LANGUAGES CXX)

find_package(warpsmith 0.1 REQUIRED)
find_package(GTest REQUIRED)
add_executable(library_test library_test.cpp)
warpsmith_add_kernels(library_test samples.py TARGETS cpu sm_75 gfx942 BLOCKS 128)
target_compile_options(library_test PRIVATE -Wall -Wextra -Werror)
target_link_libraries(library_test GTest::gmock GTest::gtest_main)
