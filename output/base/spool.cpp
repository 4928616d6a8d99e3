#include "output/base/spool.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include "output/base/error.hpp"
#include "output/base/host.hpp"

namespace commtrail::replay {
namespace {

[[noreturn]] void fail(const char* verb) {
    const int cause = errno;
    throw Error("cannot {} a temporary file in {}: {}. Set TMPDIR to a folder with room.", verb, temporary_folder(),
                std::strerror(cause));
}

template <typename Byte, typename Transfer>
void transfer_all(int descriptor, uint64_t offset, std::span<Byte> bytes, Transfer transfer, const char* verb) {
    while (!bytes.empty()) {
        const ssize_t done = transfer(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) fail(verb);
        bytes = bytes.subspan(static_cast<size_t>(done));
        offset += static_cast<uint64_t>(done);
    }
}

}  // namespace

ScratchFile::~ScratchFile() {
    if (descriptor_ >= 0) close(descriptor_);
}

void ScratchFile::write(uint64_t offset, std::span<const std::byte> bytes) {
    if (descriptor_ < 0) {
        std::string path = temporary_folder() + "/commtrail-replay-XXXXXX";
        descriptor_ = mkstemp(path.data());
        if (descriptor_ < 0) fail("make");
        unlink(path.c_str());
    }
    transfer_all(descriptor_, offset, bytes, pwrite, "write");
}

void ScratchFile::read(uint64_t offset, std::span<std::byte> bytes) const {
    transfer_all(descriptor_, offset, bytes, pread, "read");
}

}  // namespace commtrail::replay
