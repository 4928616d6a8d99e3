#include "output/base/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"

namespace commtrail {
namespace {

constexpr int write_signals[] = {SIGXFSZ, SIGPIPE};

struct flock whole_file(short type) {
    struct flock range {};
    range.l_type = type;
    return range;
}

}  // namespace

File::File(const std::filesystem::path& path, int flags) : path_(path) {
    // Without O_NONBLOCK, a pipe in the place of a file would block the opening for ever.
    descriptor_ = static_cast<int>(TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)));
    if (descriptor_ >= 0 && descriptor_ <= STDERR_FILENO) {
        // The program has closed a standard stream. What it still writes there must not reach this file.
        const int low = std::exchange(descriptor_, fcntl(descriptor_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
        ::close(low);
    }
    struct stat facts {};
    if (descriptor_ < 0 || fstat(descriptor_, &facts) != 0) fail((flags & O_CREAT) != 0 ? "create" : "open");
    device_ = facts.st_dev;
    inode_ = facts.st_ino;
}

std::optional<File> File::open_to_read(const std::filesystem::path& path) {
    try {
        return File(path, O_RDONLY);
    } catch (const Error&) {
        std::error_code unknown;
        if (std::filesystem::exists(path, unknown) || unknown) throw;
        return std::nullopt;
    }
}

File& File::operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(device_, other.device_);
    std::swap(inode_, other.inode_);
    std::swap(appended_, other.appended_);
    std::swap(path_, other.path_);
    return *this;
}

File::~File() {
    if (is_still_ours()) ::close(descriptor_);
}

void File::close() {
    checked_descriptor();
    if (::close(std::exchange(descriptor_, -1)) != 0) fail("write");
}

void File::fail(std::string_view verb) const {
    throw Error("cannot {} {}: {}", verb, path_.string(), std::strerror(errno));
}

bool File::is_still_ours() const {
    struct stat facts {};
    return descriptor_ >= 0 && fstat(descriptor_, &facts) == 0 && facts.st_dev == device_ && facts.st_ino == inode_;
}

int File::checked_descriptor() const {
    if (!is_still_ours()) throw Error("the program has closed {}", path_.string());
    return descriptor_;
}

uint64_t File::size() const {
    struct stat facts {};
    if (fstat(descriptor_, &facts) != 0) fail("read");
    return static_cast<uint64_t>(facts.st_size);
}

size_t File::read_into(uint64_t offset, char* into, size_t size) const {
    size_t done = 0;
    while (done < size) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(pread(descriptor_, into + done, size - done, static_cast<off_t>(offset + done)));
        if (got < 0) fail("read");
        if (got == 0) break;
        done += static_cast<size_t>(got);
    }
    return done;
}

std::string_view File::read(uint64_t offset, size_t size, std::string& buffer) const {
    if (buffer.size() < size) buffer.resize(size);
    return {buffer.data(), read_into(offset, buffer.data(), size)};
}

void File::append(std::string_view first, std::string_view second) {
    const int descriptor = checked_descriptor();
    for (uint64_t end = appended_; !first.empty() || !second.empty();) {
        const iovec parts[] = {{const_cast<char*>(first.data()), first.size()},
                               {const_cast<char*>(second.data()), second.size()}};
        const ssize_t written = TEMP_FAILURE_RETRY(pwritev(descriptor, parts, 2, static_cast<off_t>(end)));
        if (written < 0) fail("write");
        const size_t of_first = std::min(first.size(), static_cast<size_t>(written));
        first.remove_prefix(of_first);
        second.remove_prefix(static_cast<size_t>(written) - of_first);
        end += static_cast<size_t>(written);
        appended_ = std::max(appended_, end);  // A signal handler may have appended meanwhile.
    }
}

void File::allocate(uint64_t offset, uint64_t size) {
    do {
        errno = posix_fallocate(checked_descriptor(), static_cast<off_t>(offset), static_cast<off_t>(size));
    } while (errno == EINTR);
    if (errno != 0) fail("extend");
}

// These locks belong to the open file, and not to the process, so they survive the closing of other descriptors.
bool File::try_lock() {
    struct flock range = whole_file(F_WRLCK);
    return fcntl(descriptor_, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

void File::unlock() {
    struct flock range = whole_file(F_UNLCK);
    if (is_still_ours()) fcntl(descriptor_, F_OFD_SETLK, &range);
}

std::optional<bool> File::is_locked() const {
    struct flock range = whole_file(F_RDLCK);
    if (fcntl(descriptor_, F_OFD_GETLK, &range) != 0) return std::nullopt;
    return range.l_type != F_UNLCK;
}

QuietSignals::QuietSignals(bool hold_all) : earlier_errno_(errno) {
    sigset_t blocked;
    (hold_all ? sigfillset : sigemptyset)(&blocked);
    for (const int number : write_signals) sigaddset(&blocked, number);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier_mask_);
    sigpending(&earlier_pending_);
}

QuietSignals::~QuietSignals() {
    sigset_t pending;
    sigpending(&pending);
    for (const int number : write_signals) {
        if (sigismember(&pending, number) == 0 || sigismember(&earlier_pending_, number) != 0) continue;
        sigset_t ours;
        sigemptyset(&ours);
        sigaddset(&ours, number);
        const timespec at_once{};
        sigtimedwait(&ours, nullptr, &at_once);
    }
    pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
    errno = earlier_errno_;
}

void SpaceWatch::require(const File& file, uint64_t bytes) {
    if (allowance_ >= bytes) {
        allowance_ -= bytes;
        return;
    }
    struct statvfs facts {};
    if (fstatvfs(file.checked_descriptor(), &facts) != 0 || facts.f_blocks == 0) return;
    const uint64_t available = facts.f_bavail * facts.f_frsize;
    const uint64_t reserve = reserve_.value_or(std::min<uint64_t>(facts.f_blocks * facts.f_frsize / 10, 4ULL << 30));
    if (available < bytes || available - bytes < reserve) {
        throw Error("the file system of {} has {} free, and {} of that is left to the program (--reserve)",
                    file.path().parent_path().string(), bytes_label({available}), bytes_label({reserve}));
    }
    // fstatvfs is slow on a parallel file system. This share is small enough for thousands of ranks to take at once.
    allowance_ = (available - bytes - reserve) / 16384;
}

}  // namespace commtrail
