// Files that are safe to write from inside someone else's program.
#pragma once

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace commtrail {

/// An open file. Failures are Errors that name it.
class File {
public:
    File() = default;
    /// `flags` are those of open(2).
    File(const std::filesystem::path& path, int flags);
    /// Empty if there is no such file.
    static std::optional<File> open_to_read(const std::filesystem::path& path);
    File(File&& other) noexcept { *this = std::move(other); }
    File& operator=(File&& other) noexcept;
    ~File();

    uint64_t size() const;
    /// Fewer bytes than `size` only at the end of the file.
    std::string_view read(uint64_t offset, size_t size, std::string& buffer) const;
    /// False if the file ends first.
    template <typename Value>
    bool read(uint64_t offset, Value& value) const {
        return read_into(offset, reinterpret_cast<char*>(&value), sizeof value) == sizeof value;
    }
    void append(std::string_view first, std::string_view second = {});
    void allocate(uint64_t offset, uint64_t size);
    /// Throws for write errors that a network file system reports late.
    void close();

    /// False if someone else holds the lock. It lasts until the file is closed or the process ends, however it ends.
    bool try_lock();
    void unlock();
    /// Empty where the file system has no locks.
    std::optional<bool> is_locked() const;

    /// Throws if the program has closed the descriptor, and perhaps opened a file of its own under its number.
    int checked_descriptor() const;
    const std::filesystem::path& path() const { return path_; }
    /// Throws the Error for `errno`.
    [[noreturn]] void fail(std::string_view verb) const;

private:
    size_t read_into(uint64_t offset, char* into, size_t size) const;
    bool is_still_ours() const;

    int descriptor_ = -1;
    uint64_t device_ = 0;
    uint64_t inode_ = 0;
    uint64_t appended_ = 0;
    std::filesystem::path path_;
};

template <typename Value>
std::string_view bytes_of(const Value& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// While it lives, this thread's writes fail with an error and raise neither SIGXFSZ nor SIGPIPE. It keeps `errno`.
class QuietSignals {
public:
    /// With `hold_all`, other signals wait or go to another thread. Use it for short and rare work that
    /// must not be interrupted by a signal handler that calls MPI.
    explicit QuietSignals(bool hold_all = false);
    ~QuietSignals();
    QuietSignals(const QuietSignals&) = delete;
    QuietSignals& operator=(const QuietSignals&) = delete;

private:
    sigset_t earlier_mask_{};
    sigset_t earlier_pending_{};
    int earlier_errno_;
};

/// Keeps a reserve of a file system free for the program's own output.
class SpaceWatch {
public:
    /// The default reserve is a tenth of the file system, and at most 4 GiB.
    explicit SpaceWatch(std::optional<uint64_t> reserve) : reserve_(reserve) {}
    /// Throws an Error if `bytes` more beside `file` would take from the reserve.
    void require(const File& file, uint64_t bytes);

private:
    std::optional<uint64_t> reserve_;
    uint64_t allowance_ = 0;
};

}  // namespace commtrail
