// A file that is used through system calls alone.
//
// The sampler's thread has a table of descriptors of its own. Sanitizers and I/O profilers watch libc's functions, and
// would take its descriptors for the program's.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>
#include <utility>

namespace commtrail {

class RawFile {
public:
    /// Takes over a descriptor, or a negative number for none.
    explicit RawFile(long descriptor = -1) : descriptor_(descriptor) {}
    /// Opens `path` to read.
    explicit RawFile(const std::string& path)
        : descriptor_(syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}
    RawFile(RawFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    RawFile& operator=(RawFile&& other) noexcept {
        std::swap(descriptor_, other.descriptor_);
        return *this;
    }
    ~RawFile() {
        if (is_open()) syscall(SYS_close, descriptor_);
    }

    bool is_open() const { return descriptor_ >= 0; }
    long descriptor() const { return descriptor_; }

    /// All that the system call `reader` gives. Empty if the file is not open.
    std::string contents(long reader = SYS_read) const {
        std::string all;
        char piece[2048] = {};
        for (long got = 0; (got = syscall(reader, descriptor_, piece, sizeof piece)) > 0;)
            all.append(piece, static_cast<size_t>(got));
        return all;
    }

private:
    long descriptor_;
};

}  // namespace commtrail
