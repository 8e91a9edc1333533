# ws_llvm: the parts of LLVM and lld 22 that we use, linked statically.

find_program(LLVM_CONFIG llvm-config-22)
if(LLVM_CONFIG)
  execute_process(COMMAND ${LLVM_CONFIG} --cmakedir OUTPUT_VARIABLE llvm_hint OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(LLVM 22.1 CONFIG QUIET HINTS ${llvm_hint})
find_package(LLD CONFIG QUIET HINTS ${LLVM_DIR}/../lld)
if(NOT LLVM_FOUND OR NOT LLD_FOUND)
  message(FATAL_ERROR "LLVM 22 or its lld was not found. On Debian, scripts/install-system-packages installs them.")
endif()

llvm_map_components_to_libnames(llvm_libraries X86CodeGen X86AsmParser NVPTXCodeGen AMDGPUCodeGen AMDGPUAsmParser
                                OrcJIT Passes Linker BitReader IRReader LTO DTLTO Option)

# As Debian ships them, lld would pull in the shared libLLVM, and LLVMExtensions would pull in Polly.
set_property(TARGET lldCommon PROPERTY INTERFACE_LINK_LIBRARIES ${llvm_libraries})
set_property(TARGET lldELF PROPERTY INTERFACE_LINK_LIBRARIES lldCommon)
set_property(TARGET LLVMExtensions PROPERTY INTERFACE_LINK_LIBRARIES LLVMSupport)

# Debian's LLVMSupport would pull in libz3 and the shared libzstd.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
find_package(ZLIB REQUIRED)
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES LLVMDemangle ZLIB::ZLIB ${ZSTD_ARCHIVE})

add_library(ws_llvm INTERFACE)
target_include_directories(ws_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ws_llvm INTERFACE lldELF)

# Debian's default lld is too old; -B picks the one that belongs to this LLVM.
add_link_options(-fuse-ld=lld -B${LLVM_TOOLS_BINARY_DIR} LINKER:--build-id,--gc-sections,--as-needed,--exclude-libs,ALL)

install(FILES /usr/share/doc/llvm-22-dev/copyright DESTINATION warpsmith/licenses RENAME LLVM.txt OPTIONAL)
install(FILES /usr/share/doc/libzstd-dev/copyright DESTINATION warpsmith/licenses RENAME zstd.txt OPTIONAL)
