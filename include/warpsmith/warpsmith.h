// All of the C++ library. It runs kernels that `python -m warpsmith compile` has compiled.
#pragma once

#include <warpsmith/buffer.h>
#include <warpsmith/device.h>
#include <warpsmith/launch.h>
#include <warpsmith/threefry.h>
#include <warpsmith/view.h>
