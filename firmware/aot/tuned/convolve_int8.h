// All that a call to `convolve` on int8 needs.
#pragma once

#include "aot/tuned/convolve.h"
#include "aot/tuned/matmul_int8.h"
