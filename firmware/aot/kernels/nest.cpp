#include "aot/kernels/nest.h"

namespace ptesim::aot {

Nest::Nest(const int32_t* table, int skipped) : table_(table), skipped_(skipped) {
  for (int32_t& offset : offsets_) offset = 0;
  for (int loop = skipped; loop < table[0]; ++loop) counters_[loop] = 0;
}

bool Nest::next() {
  const int operands = table_[1];
  for (int loop = skipped_; loop < table_[0]; ++loop) {
    const int32_t* const cells = table_ + 2 + loop * (1 + operands);
    const bool more = ++counters_[loop] < cells[0];
    const int32_t steps = more ? 1 : 1 - cells[0];
    for (int operand = 0; operand < operands; ++operand) {
      offsets_[operand] += steps * cells[1 + operand];
    }
    if (more) return true;
    counters_[loop] = 0;
  }
  return false;
}

}  // namespace ptesim::aot
