// The buffers of a thread's open requests, and whether a new one overlaps them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "wrappers/handles/requests.hpp"

namespace commtrail::arguments {

/// Bytes that a call certainly uses: blocks of `block` bytes, `stride` apart, from `begin` to `end`. The last block
/// ends there. Of a buffer with any other shape, only the first and the last byte count.
struct Buffer {
    int64_t begin = 0;
    int64_t end = 0;
    int64_t block = 0;
    int64_t stride = 0;

    bool empty() const { return begin == end; }
    bool is_contiguous() const { return block == end - begin; }
};

/// How many bytes they have in common, or 0 if that is some but not known. Empty if none are known to be.
std::optional<int64_t> shared_bytes(const Buffer& a, const Buffer& b);

/// A stack, from whose top the requests that have ended are dropped when the next buffer comes. So the calls that end
/// requests do nothing for it.
class OpenBuffers {
public:
    struct Conflict {
        RequestId request;
        int64_t bytes;  ///< From `shared_bytes`.
    };

    /// A buffer as the program gives it. Without a count it equals no other.
    struct Description {
        const void* address = nullptr;
        int64_t count = 0;
        uint64_t type = 0;  ///< Its serial number.

        bool operator==(const Description&) const = default;
    };

    bool empty() const { return size_ == 0; }
    void clear() { size_ = unowned_ = 0; }
    /// A call may have ended requests.
    void note_completion() { ++completions_; }

    /// Call it before the buffers of a call are looked for or added.
    [[gnu::always_inline]] void drop_ended() {
        size_t size = size_;
        while (size != 0 && !entries_[size].is_open()) --size;
        size_ = size;
        unowned_ = 0;
    }

    /// False if there certainly is no conflict.
    [[gnu::always_inline]] bool may_conflict(const Buffer& buffer, bool is_written) const {
        const Hull& others = is_written ? entries_[size_].all : entries_[size_].written;
        return buffer.begin < others.end && others.begin < buffer.end;
    }
    /// An open request that uses bytes of `buffer`, where at least one of the two writes them.
    std::optional<Conflict> find_conflict(const Buffer& buffer, bool is_written) const;

    /// A loop posts the same buffers in the same order. If this one has had the next place before, above the same
    /// others and without touching them, it takes that place again.
    [[gnu::always_inline]] bool add_again(const Description& description, bool is_written) {
        if (size_ >= unchanged_) return false;
        Entry& entry = entries_[size_ + 1];
        if (entry.description != description || entry.is_written != is_written) return false;
        entry.request = nullptr;
        ++size_;
        ++unowned_;
        return true;
    }
    /// For the request that the call in progress is going to open.
    void add(const Buffer& buffer, bool is_written, const Description& description);
    /// Gives the buffers that the call has added to its request, which may be null.
    [[gnu::always_inline]] void assign(const Request* request) {
        if (request == nullptr || request->request == RequestId::none) return;
        for (; unowned_ != 0; --unowned_) {
            Entry& entry = entries_[size_ + 1 - unowned_];
            entry.request = request;
            entry.id = request->request;
            entry.completions = completions_;
        }
    }

private:
    static constexpr size_t capacity = 64;

    struct Hull {
        int64_t begin = INT64_MAX;
        int64_t end = INT64_MIN;

        Hull with(const Buffer& buffer) const { return {std::min(begin, buffer.begin), std::max(end, buffer.end)}; }
    };
    struct Entry {
        Description description;  ///< Empty if the buffer touches one below it.
        Buffer buffer;
        Hull all;  ///< Of this buffer and those below it.
        Hull written;
        const Request* request = nullptr;
        RequestId id = RequestId::none;
        uint64_t completions = 0;
        bool is_written = false;

        bool is_open() const { return request != nullptr && request->active && request->request == id; }
    };

    [[gnu::always_inline]] void extend_hulls(size_t index) {
        Entry& entry = entries_[index];
        const Entry& below = entries_[index - 1];
        entry.all = below.all.with(entry.buffer);
        entry.written = entry.is_written ? below.written.with(entry.buffer) : below.written;
    }
    /// Drops all that have ended, and the oldest if too few have.
    void make_room();

    size_t size_ = 0;
    size_t unchanged_ = 0;  ///< Up to here, entries above the top still have the same ones below them.
    size_t unowned_ = 0;    ///< On top: those of the call in progress.
    uint64_t completions_ = 0;
    std::array<Entry, capacity + 1> entries_{};  ///< The first has only empty hulls.
};

}  // namespace commtrail::arguments
