// Rendered by ptesim.
#include "harness/run_test.h"

// atol and rtol, by case and then by output.
[[gnu::section(".rodata.ptesim.test")]] constexpr ptesim::Tolerance kTolerances[] = {
    {0.0, 0.0},
    {0.0, 0.0},
};

int main() {
  ptesim::EmbeddedModule module;
  return ptesim::run_test(module, {"42d1bdfcc4e2ae5da76d89b3", 2, kTolerances});
}
