# All that building Warpsmith needs, on any Linux and without root. docs/install.md has the commands.
name: warpsmith
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The tests use the oldest JAX that we admit, which has no wheel for later ones.
  - python>=3.11,<3.15
  - pip
  - make
  - cmake
  - ninja
  - patchelf
  # LLVM's static libraries need the C++ library of GCC 14, and this glibc sets how old a Linux the wheel runs on.
  - binutils
  - gcc=14
  - gxx=14
  - sysroot_linux-64=2.28
  - sysroot_linux-aarch64=2.28
  - llvmdev=22.1
  - lld=22.1
  - sleef
  - rocm-device-libs
  - zlib
  - zstd-static
  - gtest
  - gmock
  - nlohmann_json
