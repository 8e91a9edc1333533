# The C++ library, which needs neither Python nor LLVM, and its CMake package.

file(GLOB library_sources CONFIGURE_DEPENDS src/library/*.cpp)
add_library(warpsmith_runtime SHARED ${library_sources})
target_link_libraries(warpsmith_runtime PRIVATE ws_loader)
target_link_options(warpsmith_runtime PRIVATE LINKER:--no-undefined)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(warpsmithConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS warpsmith_runtime LIBRARY DESTINATION warpsmith)
install(DIRECTORY include DESTINATION warpsmith)
install(FILES cmake/warpsmithConfig.cmake ${PROJECT_BINARY_DIR}/warpsmithConfigVersion.cmake
        DESTINATION warpsmith/cmake)

# The static runtime is built by the program's own compiler, so it suits any C++ library and either architecture.
install(DIRECTORY src/abi src/library src/loader src/runtime src/support src/types DESTINATION warpsmith/runtime-source)
