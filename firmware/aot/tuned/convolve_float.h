// All that a call to `convolve` on float needs.
#pragma once

#include "aot/tuned/convolve.h"
#include "aot/tuned/matmul_float.h"
