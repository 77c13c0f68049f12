#include "aot/kernels/ethos_u.h"

#include "ethosu_driver.h"

namespace ptesim::aot {

bool run_on_npu(const uint8_t* commands, int command_bytes, const uint8_t* weights,
                size_t weight_bytes, uint8_t* scratch, size_t scratch_bytes, uint8_t* cache,
                size_t cache_bytes) {
  uint64_t addresses[] = {reinterpret_cast<uintptr_t>(weights),
                          reinterpret_cast<uintptr_t>(scratch), reinterpret_cast<uintptr_t>(cache)};
  const size_t sizes[] = {weight_bytes, scratch_bytes, cache_bytes};
  ethosu_driver* const driver = ethosu_reserve_driver();
  if (driver == nullptr) return false;
  const int status =
      ethosu_invoke_v3(driver, commands, command_bytes, addresses, sizes, 3, nullptr);
  ethosu_release_driver(driver);
  return status == 0;
}

}  // namespace ptesim::aot
