# Copies AMD's math library next to our binaries, where the AMD target looks for it.

find_file(OCML_BITCODE ocml.bc PATHS /usr/lib/x86_64-linux-gnu /opt/rocm PATH_SUFFIXES amdgcn/bitcode)
if(NOT OCML_BITCODE)
  message(FATAL_ERROR "ocml.bc was not found. On Debian, scripts/install-system-packages installs it.")
endif()

set(WARPSMITH_OCML_FILE ocml.bc)
configure_file(${OCML_BITCODE} ${WARPSMITH_OCML_FILE} COPYONLY)

install(FILES ${PROJECT_BINARY_DIR}/${WARPSMITH_OCML_FILE} DESTINATION warpsmith)
install(FILES /usr/share/doc/rocm-device-libs/copyright DESTINATION warpsmith/licenses RENAME OCML.txt OPTIONAL)
