#include "aot/kernels/copy.h"

#include "aot/kernels/nest.h"

#ifdef __ARM_FEATURE_MVE
#include <arm_mve.h>
#endif

namespace ptesim::aot {
namespace {

// Not memcpy: in a C library built for size, that moves one byte at a time.
void copy_bytes(uint8_t* out, const uint8_t* in, int32_t count) {
#ifdef __ARM_FEATURE_MVE
  for (; count >= 16; count -= 16, out += 16, in += 16) vst1q_u8(out, vld1q_u8(in));
  const mve_pred16_t rest = vctp8q(static_cast<uint32_t>(count));
  vst1q_p_u8(out, vld1q_z_u8(in, rest), rest);
#else
  __builtin_memmove(out, in, static_cast<size_t>(count));
#endif
}

template <class Bits>
void copy_elements(Nest& nest, void* out, const void* in) {
  struct [[gnu::may_alias]] Element {
    Bits bits;
  };
  do {
    Row<Element> to(nest, 0, static_cast<Element*>(out));
    Row<const Element> from(nest, 1, static_cast<const Element*>(in));
    for (int32_t left = nest.row_length(); left != 0; --left) to.take() = from.take();
  } while (nest.next());
}

}  // namespace

void copy(const int32_t* loops, void* out, const void* in, int element_bytes) {
  Nest nest(loops, 1);
  if (nest.row_stride(0) == element_bytes && nest.row_stride(1) == element_bytes) {
    do {
      copy_bytes(static_cast<uint8_t*>(out) + nest.offset(0),
                 static_cast<const uint8_t*>(in) + nest.offset(1),
                 nest.row_length() * element_bytes);
    } while (nest.next());
  } else if (element_bytes == 1) {
    copy_elements<uint8_t>(nest, out, in);
  } else if (element_bytes == 2) {
    copy_elements<uint16_t>(nest, out, in);
  } else if (element_bytes == 4) {
    copy_elements<uint32_t>(nest, out, in);
  } else {
    copy_elements<uint64_t>(nest, out, in);
  }
}

}  // namespace ptesim::aot
