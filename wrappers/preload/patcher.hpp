// Changes words in tables that the loader has made read-only.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>

namespace commtrail {

/// Writes through /proc, because a change of the page's protection could disturb another thread.
class Patcher {
public:
    Patcher() = default;
    Patcher(const Patcher&) = delete;
    Patcher& operator=(const Patcher&) = delete;
    ~Patcher() {
        if (memory_ >= 0) close(memory_);
    }

    void write(const void* word, uintptr_t value) {
        if (memory_ < 0) memory_ = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
        [[maybe_unused]] const ssize_t written = pwrite(memory_, &value, sizeof value, reinterpret_cast<off_t>(word));
    }

private:
    int memory_ = -1;
};

}  // namespace commtrail
