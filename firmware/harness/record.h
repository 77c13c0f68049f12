// One line of the log that the host reads: "@ptesim kind key=value ...".
#pragma once

#include <cstddef>
#include <cstdint>

namespace ptesim {

// Printed when it goes out of scope. It needs no printf, which would double a small image.
class Record {
 public:
  explicit Record(const char* kind);
  Record(const Record&) = delete;
  Record& operator=(const Record&) = delete;
  ~Record();

  Record& word(const char* key, const char* value);
  Record& number(const char* key, uint64_t value);
  Record& hex(const char* key, uint64_t value);
  // As its bits, so that nothing is rounded.
  Record& real(const char* key, double value);

  // Free text, which runs to the end of the line: Record("error").text("pool ").text(3).
  Record& text(const char* value);
  Record& text(uint64_t value);

 private:
  void key(const char* name);
  void append(const char* characters);
  void append(uint64_t value, unsigned base);

  char line_[256];
  size_t length_ = 0;
  bool in_text_ = false;
};

}  // namespace ptesim
