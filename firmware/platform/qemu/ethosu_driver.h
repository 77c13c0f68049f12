// The three calls of the Ethos-U driver that both runtimes use. On QEMU they reach the host's
// model.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ethosu_driver;

struct ethosu_driver* ethosu_reserve_driver(void);
void ethosu_release_driver(struct ethosu_driver* driver);

// Runs one command stream on the regions given, and returns 0 when it has ended well.
int ethosu_invoke_v3(struct ethosu_driver* driver, const void* commands, int command_bytes,
                     uint64_t* region_addresses, const size_t* region_sizes, int region_count,
                     void* user_argument);

#ifdef __cplusplus
}
#endif
