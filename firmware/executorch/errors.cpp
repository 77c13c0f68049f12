#include "executorch/errors.h"

#include <executorch/runtime/platform/platform.h>
#include <executorch/runtime/platform/runtime.h>

#include <cstring>

#include "harness/record.h"
#include "platform/platform.h"

namespace ptesim {
namespace {

using executorch::runtime::Error;

// The first error that the runtime logged since its last success, which is nearest to the cause.
char complaint[160];

void keep_log(et_timestamp_t, et_pal_log_level_t level, const char*, const char*, size_t,
              const char* message, size_t) {
  platform::print(message);
  platform::print("\n");
  if ((level == kError || level == kFatal) && complaint[0] == '\0') {
    std::strncpy(complaint, message, sizeof complaint - 1);
  }
}

void append_complaint(Record& record) {
  if (complaint[0] != '\0') record.text(": ").text(complaint);
}

[[noreturn]] void report_abort() {
  {
    Record record("error");
    append_complaint(record.text("a check in the ExecuTorch runtime failed"));
  }
  platform::exit(platform::kError);
}

}  // namespace

void start_runtime() {
  using executorch::runtime::PalImpl;
  executorch::runtime::register_pal(PalImpl::create(nullptr, report_abort, nullptr, nullptr,
                                                    keep_log, nullptr, nullptr, __FILE__));
  executorch::runtime::runtime_init();
}

bool succeeded(Error error, const char* action, const char* subject) {
  if (error == Error::Ok) {
    complaint[0] = '\0';
    return true;
  }
  Record record("error");
  record.text(action).text(subject).text(" failed: ").text(executorch::runtime::to_string(error));
  append_complaint(record);
  return false;
}

}  // namespace ptesim
