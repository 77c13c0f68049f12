#include "harness/record.h"

#include <cstring>

#include "platform/platform.h"

namespace ptesim {

Record::Record(const char* kind) {
  append("@ptesim ");
  append(kind);
}

Record::~Record() {
  line_[length_] = '\n';
  line_[length_ + 1] = '\0';
  platform::print(line_);
}

Record& Record::word(const char* name, const char* value) {
  key(name);
  append(value);
  return *this;
}

Record& Record::number(const char* name, uint64_t value) {
  key(name);
  append(value, 10);
  return *this;
}

Record& Record::hex(const char* name, uint64_t value) {
  key(name);
  append("0x");
  append(value, 16);
  return *this;
}

Record& Record::real(const char* name, double value) {
  uint64_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return hex(name, bits);
}

Record& Record::text(const char* value) {
  if (!in_text_) key("text");
  in_text_ = true;
  append(value);
  return *this;
}

Record& Record::text(uint64_t value) {
  text("").append(value, 10);
  return *this;
}

void Record::key(const char* name) {
  append(" ");
  append(name);
  append("=");
}

void Record::append(const char* characters) {
  for (; *characters != '\0' && length_ + 2 < sizeof line_; ++characters) {
    line_[length_++] = *characters == '\n' ? ' ' : *characters;
  }
}

void Record::append(uint64_t value, unsigned base) {
  char digits[21];
  char* first = digits + sizeof digits - 1;
  *first = '\0';
  do {
    *--first = "0123456789abcdef"[value % base];
    value /= base;
  } while (value != 0);
  append(first);
}

}  // namespace ptesim
