// The port layer for a native program.
#include "platform/platform.h"

#include <cstdio>
#include <cstdlib>

namespace ptesim::platform {

void print(const char* text) {
  std::fputs(text, stdout);
  std::fflush(stdout);
}

void exit(int status) { std::exit(status); }

uint64_t instruction_count() { return 0; }

size_t stack_peak() { return 0; }

HostFile::HostFile(const char* name, Mode mode)
    : handle_(reinterpret_cast<intptr_t>(std::fopen(name, mode == Mode::kRead ? "rb" : "wb"))) {}

bool HostFile::read(void* data, size_t size) const {
  auto* const file = reinterpret_cast<std::FILE*>(handle_);
  return file != nullptr && (size == 0 || std::fread(data, size, 1, file) == 1);
}

bool HostFile::write(const void* data, size_t size) const {
  auto* const file = reinterpret_cast<std::FILE*>(handle_);
  return file != nullptr && (size == 0 || std::fwrite(data, size, 1, file) == 1) &&
         std::fflush(file) == 0;
}

}  // namespace ptesim::platform
