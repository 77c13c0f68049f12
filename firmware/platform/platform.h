// The port layer: all that the firmware asks of the machine that it runs on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ptesim::platform {

enum ExitStatus : int { kPassed = 0, kFailed = 1, kError = 2, kFault = 3 };

void print(const char* text);
[[noreturn]] void exit(int status);

// Instructions executed so far. It stays 0 where the machine cannot count them.
uint64_t instruction_count();

// The most stack that has been in use, in bytes; 0 where that is not known.
size_t stack_peak();

// A file in the simulator's working folder.
class HostFile {
 public:
  enum class Mode { kRead, kWrite };

  HostFile(const char* name, Mode mode);
  HostFile(const HostFile&) = delete;
  HostFile& operator=(const HostFile&) = delete;

  // Both move all of the bytes or return false. Nothing is buffered, so nothing needs closing.
  [[nodiscard]] bool read(void* data, size_t size) const;
  [[nodiscard]] bool write(const void* data, size_t size) const;

 private:
  intptr_t handle_;
};

}  // namespace ptesim::platform
