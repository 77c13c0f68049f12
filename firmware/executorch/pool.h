// A named pool, as ExecuTorch's allocator.
#pragma once

#include <executorch/runtime/core/memory_allocator.h>

#include <cstddef>
#include <cstdint>

#include "harness/bump_allocator.h"
#include "platform/platform.h"

namespace ptesim {

class Pool final : public executorch::runtime::MemoryAllocator {
 public:
  Pool(const char* name, unsigned char* start, unsigned char* end)
      : MemoryAllocator(static_cast<uint32_t>(end - start), start),
        memory_(name, start, static_cast<size_t>(end - start)) {}

  // Running out ends the run here, since the runtime does not check every allocation.
  void* allocate(size_t bytes, size_t alignment = kDefaultAlignment) override {
    void* const start = memory_.allocate(bytes, alignment);
    if (start == nullptr) platform::exit(platform::kError);
    return start;
  }

  void reset() override { memory_.reset(); }

  // Given a small temp pool, the runtime would take from the method pool instead, and the peak of
  // one pool would depend on the size of the other.
  uint32_t size() const override { return UINT32_MAX; }

  void report() const { memory_.report(); }

 private:
  BumpAllocator memory_;
};

}  // namespace ptesim
