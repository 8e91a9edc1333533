# ws_llvm: the parts of LLVM and lld 22 that we use, linked statically.

llvm_map_components_to_libnames(llvm_libraries X86CodeGen X86AsmParser AArch64CodeGen NVPTXCodeGen AMDGPUCodeGen
                                AMDGPUAsmParser OrcJIT Passes Linker BitReader IRReader LTO DTLTO Option)

# As they are shipped, lld would pull in the shared libLLVM, and LLVMExtensions would pull in Polly.
set_property(TARGET lldCommon PROPERTY INTERFACE_LINK_LIBRARIES ${llvm_libraries})
set_property(TARGET lldELF PROPERTY INTERFACE_LINK_LIBRARIES lldCommon)
set_property(TARGET LLVMExtensions PROPERTY INTERFACE_LINK_LIBRARIES LLVMSupport)

# LLVMSupport would pull in libz3 and the shared libzstd.
set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES LLVMDemangle ZLIB::ZLIB ${ZSTD_ARCHIVE} rt)

add_library(ws_llvm INTERFACE)
target_include_directories(ws_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(ws_llvm INTERFACE lldELF)

# Debian's default lld is too old; -B picks the one that belongs to this LLVM.
cmake_path(GET LLD_PROGRAM PARENT_PATH lld_folder)
add_link_options(-fuse-ld=lld -B${lld_folder} LINKER:--build-id,--gc-sections,--as-needed,--exclude-libs,ALL)
