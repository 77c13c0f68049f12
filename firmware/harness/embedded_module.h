// What the harness needs of a runtime. The project links one implementation: aot or executorch.
#pragma once

#include <cstddef>

#include "harness/tensor_view.h"

namespace ptesim {

// An image holds one model, so its state is the implementation's static data. A call that returns
// false has said why with `Record("error").text(...)`.
class EmbeddedModule {
 public:
  [[nodiscard]] bool load();

  // Runs a constant method, such as "nb_inputs" or "output_0". A tensor's view stays valid for
  // ever, a number's at least until `forward` has run and eight more methods have been executed.
  [[nodiscard]] bool execute(const char* name, TensorView& value);

  // Copies the value into forward's input, in that input's own memory format.
  [[nodiscard]] bool set_input(size_t index, const TensorView& value);

  // The harness counts the instructions of this call alone.
  [[nodiscard]] bool forward();

  // Valid until the next `set_input`.
  [[nodiscard]] bool output(size_t index, TensorView& value);

  // Prints, after the last case, `Record("pool").word("name", ...).number("peak", ...)` for each
  // pool that it used.
  void report();
};

}  // namespace ptesim
