// Turns the runtime's error codes, log and aborts into records.
#pragma once

#include <executorch/runtime/core/error.h>

namespace ptesim {

// Call it before anything else of the runtime.
void start_runtime();

// Unless `error` is Ok, prints "<action><subject> failed: <the error's name>" and returns false.
[[nodiscard]] bool succeeded(executorch::runtime::Error error, const char* action,
                             const char* subject = "");

}  // namespace ptesim
