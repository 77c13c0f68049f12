// The loop behind sums, extremes, norms and plain matrix products.
#pragma once

#include <utility>

#include "aot/kernels/nest.h"
#include "aot/kernels/scalar.h"

namespace ptesim::aot {

// A reducer is given terms with `take`, and told with `settle` when a run of them has ended.
template <class T>
struct Sum {
  using Result = T;
  void take(T term) { run = add(run, term); }
  // Summing in two levels keeps the rounding error of a long sum small.
  void settle() {
    result = add(result, run);
    run = 0;
  }
  T result = 0;
  T run = 0;
};

template <class T>
struct Product {
  using Result = T;
  void take(T term) { result = mul(result, term); }
  void settle() {}
  T result = 1;
};

// The first NaN wins, and otherwise the first of the best.
template <class T, bool kLargest>
struct Extreme {
  using Result = T;
  void take(T term) {
    const bool no_better = kLargest ? term <= result : term >= result;
    if (count == 0 || !(no_better || is_nan(result))) {
      result = term;
      place = count;
    }
    ++count;
  }
  void settle() {}
  T result = 0;
  int32_t place = 0;
  int32_t count = 0;
};

template <class T, bool kLargest>
struct PlaceOfExtreme {
  using Result = int32_t;
  void take(T term) { extreme.take(term); }
  void settle() { result = extreme.place; }
  Extreme<T, kLargest> extreme;
  int32_t result = 0;
};

template <class T>
using Max = Extreme<T, true>;
template <class T>
using Min = Extreme<T, false>;
template <class T>
using ArgMax = PlaceOfExtreme<T, true>;
template <class T>
using ArgMin = PlaceOfExtreme<T, false>;

template <auto Term, class Reducer, class... T>
inline void reduce_row(Reducer& reducer, int32_t length, Row<T>... rows) {
  constexpr int32_t kRun = 256;
  for (; length > 0; length -= kRun) {
    for (int32_t left = length < kRun ? length : kRun; left != 0; --left) {
      reducer.take(Term(rows.take()...));
    }
    reducer.settle();
  }
}

template <class Reducer, auto Term, auto Finish, size_t... Operand, class Out, class... T>
inline void reduce_all(Nest& kept, Nest& folded, std::index_sequence<Operand...>, Out* out,
                       T*... in) {
  do {
    Reducer reducer;
    if (!folded.empty()) {
      do {
        reduce_row<Term>(reducer, folded.row_length(),
                         Row<T>(folded, Operand, shifted(in, kept.offset(Operand)))...);
      } while (folded.next());
    }
    *shifted(out, kept.offset(sizeof...(T))) = Finish(reducer.result);
  } while (kept.next());
}

// `kept` has the inputs and then `out` as its operands, and `folded` the inputs alone.
template <class Reducer, auto Term, auto Finish, class Out, class... T>
[[gnu::noinline]] void reduce(const int32_t* kept, const int32_t* folded, Out* out, T*... in) {
  Nest outer(kept, 0), inner(folded, 1);
  reduce_all<Reducer, Term, Finish>(outer, inner, std::index_sequence_for<T...>(), out, in...);
}

}  // namespace ptesim::aot
