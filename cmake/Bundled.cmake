# Other projects' files that lie next to our binaries, and the licences of all that we carry.

# Installs the licence from whichever of the two packages gave us the library.
function(ws_install_license name debian_package conda_package)
  file(GLOB records ${llvm_prefix}/conda-meta/${conda_package}-[0-9]*.json)
  if(records)
    file(STRINGS ${records} line REGEX "\"extracted_package_dir\"")
    string(REGEX REPLACE ".*: \"(.*)\".*" "\\1" folder "${line}")
    file(GLOB_RECURSE texts ${folder}/info/licenses/*)
  else()
    file(GLOB texts ${CMAKE_SYSROOT}/usr/share/doc/${debian_package}/copyright)
  endif()
  if(NOT texts)
    message(WARNING "${name}'s licence was not found. Add it before you pass this build on.")
  endif()
  install(FILES ${texts} DESTINATION warpsmith/licenses/${name})
endfunction()

ws_install_license(LLVM llvm-22-dev llvmdev)
ws_install_license(zstd libzstd-dev zstd)

# Distributions ship no static SLEEF. The copy gets a name of its own, so that it never stands in for another package's.
set(WARPSMITH_SLEEF_FILE libwarpsmith_sleef.so)
set(sleef_copy ${PROJECT_BINARY_DIR}/${WARPSMITH_SLEEF_FILE})
execute_process(COMMAND ${PATCHELF} --set-soname ${WARPSMITH_SLEEF_FILE} --output ${sleef_copy} ${SLEEF_LIBRARY}
                COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${sleef_copy} DESTINATION warpsmith)
ws_install_license(SLEEF libsleef-dev sleef)

# AMD's math library. Not every Arm system has it, and only AMD GPUs need it.
set(WARPSMITH_OCML_FILE ocml.bc)
find_file(OCML_BITCODE ocml.bc HINTS ${llvm_prefix}/lib PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /opt/rocm
          PATH_SUFFIXES amdgcn/bitcode)
if(OCML_BITCODE)
  configure_file(${OCML_BITCODE} ${WARPSMITH_OCML_FILE} COPYONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${WARPSMITH_OCML_FILE} DESTINATION warpsmith)
  ws_install_license(OCML rocm-device-libs rocm-device-libs)
else()
  message(WARNING "ocml.bc, of the ROCm device libraries, was not found. This build has no math for AMD GPUs.")
endif()
