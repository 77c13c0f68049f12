// What newlib and libstdc++ expect of the system.
#include <cstddef>

#include "harness/record.h"
#include "platform/platform.h"

extern "C" {

extern char __heap_start[], __heap_end[];

[[gnu::weak]] void* __dso_handle = nullptr;

[[noreturn]] void _exit(int status) { ptesim::platform::exit(status); }

[[noreturn]] void abort() {
  ptesim::Record("error").text("the firmware called abort");
  _exit(ptesim::platform::kError);
}

[[noreturn]] void __assert_func(const char* file, int line, const char*, const char* condition) {
  ptesim::Record("error").text(file).text(":").text(line).text(": failed: ").text(condition);
  _exit(ptesim::platform::kError);
}

void* _sbrk(ptrdiff_t bytes) {
  static char* top = __heap_start;
  if (bytes > __heap_end - top) {
    ptesim::Record("error")
        .text("the heap pool ran out: ")
        .text(bytes)
        .text(" bytes asked, ")
        .text(__heap_end - top)
        .text(" bytes left");
    _exit(ptesim::platform::kError);
  }
  top += bytes;
  return top - bytes;
}

}  // extern "C"
