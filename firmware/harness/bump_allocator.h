// Temporary memory: handed out in order from one pool, and given back all at once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/record.h"

namespace ptesim {

class BumpAllocator {
 public:
  constexpr BumpAllocator(const char* name, unsigned char* pool, size_t size)
      : name_(name), pool_(pool), size_(size) {}

  // Prints an error and returns null when the pool runs out. `alignment` is a power of two.
  void* allocate(size_t bytes, size_t alignment) {
    const size_t padding = -reinterpret_cast<uintptr_t>(pool_ + used_) & (alignment - 1);
    const size_t left = size_ - used_;
    if (padding > left || bytes > left - padding) {
      Record error("error");
      error.text("the ").text(name_).text(" pool ran out: ").text(bytes).text(" bytes asked, ");
      error.text(padding > left ? 0 : left - padding).text(" bytes left of ").text(size_);
      return nullptr;
    }
    unsigned char* const start = pool_ + used_ + padding;
    used_ += padding + bytes;
    if (used_ > peak_) peak_ = used_;
    return start;
  }

  void reset() { used_ = 0; }
  size_t peak() const { return peak_; }
  void report() const { Record("pool").word("name", name_).number("peak", peak_); }

 private:
  const char* name_;
  unsigned char* pool_;
  size_t size_;
  size_t used_ = 0;
  size_t peak_ = 0;
};

}  // namespace ptesim
