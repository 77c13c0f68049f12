// Starts and serves the C library of Arm Compiler 6.
#include "harness/record.h"
#include "platform/cortex_m/startup.h"
#include "platform/platform.h"

// main takes no arguments, so the library need not fetch a command line.
asm(".global __ARM_use_no_argv");

extern "C" {

[[noreturn]] void __main();

// The library's own would drop the status.
[[noreturn]] void _sys_exit(int status) { ptesim::platform::exit(status); }

[[noreturn]] void __aeabi_assert(const char* condition, const char* file, int line) {
  ptesim::Record("error").text(file).text(":").text(line).text(": failed: ").text(condition);
  ptesim::platform::exit(ptesim::platform::kError);
}

}  // extern "C"

void ptesim::platform::start_program() { __main(); }
