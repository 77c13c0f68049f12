// Rendered by ptesim.
#include "harness/run_test.h"

// atol and rtol, by case and then by output.
[[gnu::section(".rodata.ptesim.test")]] constexpr ptesim::Tolerance kTolerances[] = {
    {0.0006000000000000001, 0.0001},
};

int main() {
  ptesim::EmbeddedModule module;
  return ptesim::run_test(module, {"a6f6d46b0d61c02228a461ba", 1, kTolerances});
}
