// The outer loops of an operation on two tensors, around a routine that does one run.
#pragma once

#include <cstdint>

namespace ptesim::aot::tuned {

// The result is dense. Along a run `a` is too, and `b` either is or stays on one element.
struct Broadcast {
  struct Loop {
    int32_t count;
    int32_t a_step;
    int32_t b_step;
  };
  Loop outer;
  Loop middle;
  Loop inner;
  Loop run;
};

// Where `b_step` is 0, `b` holds 16 bytes of the one element.
struct Run {
  int32_t count;
  int32_t b_step;
};

template <auto routine, typename T, typename How>
void broadcast(T* out, const T* a, const T* b, const Broadcast& loops, const How& how) {
  const Run run{loops.run.count, loops.run.b_step};
  T repeated[16 / sizeof(T)];
  for (int32_t i = 0; i < loops.outer.count; ++i) {
    for (int32_t j = 0; j < loops.middle.count; ++j) {
      const T* a_runs = a + i * loops.outer.a_step + j * loops.middle.a_step;
      const T* b_runs = b + i * loops.outer.b_step + j * loops.middle.b_step;
      for (int32_t k = 0; k < loops.inner.count; ++k, out += run.count) {
        const T* b_run = b_runs + k * loops.inner.b_step;
        if (run.b_step == 0) {
          for (T& element : repeated) element = *b_run;
          b_run = repeated;
        }
        routine(out, a_runs + k * loops.inner.a_step, b_run, run, how);
      }
    }
  }
}

}  // namespace ptesim::aot::tuned
