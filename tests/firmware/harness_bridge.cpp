// C entry points through which the tests call the harness natively.
#include <cstring>
#include <string>

#include "harness/bump_allocator.h"
#include "harness/compare.h"
#include "harness/debug.h"
#include "harness/layout.h"
#include "platform/platform.h"

using namespace ptesim;

static std::string printed;

void platform::print(const char* text) { printed += text; }

extern "C" {

const char* take_printed() {
  static std::string taken;
  taken = std::move(printed);
  printed.clear();
  return taken.c_str();
}

void compare_tensors(const TensorView* actual, const TensorView* expected, double atol, double rtol,
                     Comparison* result) {
  *result = compare(*actual, *expected, {atol, rtol});
}

bool all_close(const TensorView* actual, const TensorView* expected, double atol, double rtol) {
  return tensor_all_close(*actual, *expected, {atol, rtol});
}

bool copy_input(const TensorView* value, const TensorView* input) {
  return copy_to_input(3, *value, *input);
}

void print(const TensorView* tensor, size_t limit) { print_tensor("x", *tensor, limit); }

bool has_format(const TensorView* tensor, bool channels_last) {
  return check_memory_format(
      "x", *tensor, channels_last ? MemoryFormat::kChannelsLast : MemoryFormat::kContiguous);
}

// Each request is a size and an alignment; size 0 resets. Offsets are -1 where the pool ran out.
size_t allocate_all(const size_t* requests, size_t count, long* offsets) {
  alignas(64) static unsigned char pool[64];
  BumpAllocator allocator("temp", pool, sizeof pool);
  for (size_t index = 0; index < count; ++index) {
    if (requests[2 * index] == 0) allocator.reset();
    auto* const start = static_cast<unsigned char*>(
        allocator.allocate(requests[2 * index], requests[2 * index + 1]));
    offsets[index] = start == nullptr ? -1 : start - pool;
  }
  return allocator.peak();
}

}  // extern "C"
