# Copies SLEEF next to our binaries, where the JIT looks for it. Distributions ship no static build.
# The copy gets a name of its own, so that it never stands in for another package's libsleef.

find_library(SLEEF_LIBRARY sleef)
find_program(PATCHELF patchelf)
if(NOT SLEEF_LIBRARY OR NOT PATCHELF)
  message(FATAL_ERROR "SLEEF or patchelf was not found. On Debian, scripts/install-system-packages installs them.")
endif()

set(WARPSMITH_SLEEF_FILE libwarpsmith_sleef.so)
set(sleef_copy ${PROJECT_BINARY_DIR}/${WARPSMITH_SLEEF_FILE})
execute_process(COMMAND ${PATCHELF} --set-soname ${WARPSMITH_SLEEF_FILE} --output ${sleef_copy} ${SLEEF_LIBRARY}
                COMMAND_ERROR_IS_FATAL ANY)

install(FILES ${sleef_copy} DESTINATION warpsmith)
install(FILES /usr/share/doc/libsleef-dev/copyright DESTINATION warpsmith/licenses RENAME SLEEF.txt OPTIONAL)
