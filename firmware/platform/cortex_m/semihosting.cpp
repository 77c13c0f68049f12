// The log, files and exit status, through Arm semihosting.
#include <cstring>

#include "platform/platform.h"

namespace ptesim::platform {
namespace {

enum Operation : uintptr_t {
  kOpen = 0x01,
  kWrite0 = 0x04,
  kWrite = 0x05,
  kRead = 0x06,
  kExitExtended = 0x20,
};
constexpr uintptr_t kApplicationExit = 0x20026;
constexpr uintptr_t kModeReadBinary = 1;
constexpr uintptr_t kModeWriteBinary = 5;
// A pipe moves no more at a time, and QEMU copies the whole buffer for each call.
constexpr size_t kChunkBytes = 65536;

intptr_t call(Operation operation, const void* argument) {
  intptr_t result;
  asm volatile("mov r0, %1\n mov r1, %2\n bkpt 0xAB\n mov %0, r0"
               : "=r"(result)
               : "r"(operation), "r"(argument)
               : "r0", "r1", "memory");
  return result;
}

bool transfer(Operation operation, intptr_t handle, uintptr_t address, size_t size) {
  while (size > 0) {
    const size_t asked = size < kChunkBytes ? size : kChunkBytes;
    const uintptr_t arguments[] = {static_cast<uintptr_t>(handle), address, asked};
    const auto left = static_cast<size_t>(call(operation, arguments));
    if (left >= asked) return false;
    address += asked - left;
    size -= asked - left;
  }
  return true;
}

}  // namespace

void print(const char* text) { call(kWrite0, text); }

// Plain SYS_EXIT cannot carry a status.
void exit(int status) {
  const uintptr_t arguments[] = {kApplicationExit, static_cast<uintptr_t>(status)};
  for (;;) call(kExitExtended, arguments);
}

HostFile::HostFile(const char* name, Mode mode) {
  const uintptr_t arguments[] = {reinterpret_cast<uintptr_t>(name),
                                 mode == Mode::kRead ? kModeReadBinary : kModeWriteBinary,
                                 std::strlen(name)};
  handle_ = call(kOpen, arguments);
}

bool HostFile::read(void* data, size_t size) const {
  return handle_ != -1 && transfer(kRead, handle_, reinterpret_cast<uintptr_t>(data), size);
}

bool HostFile::write(const void* data, size_t size) const {
  return handle_ != -1 && transfer(kWrite, handle_, reinterpret_cast<uintptr_t>(data), size);
}

}  // namespace ptesim::platform
