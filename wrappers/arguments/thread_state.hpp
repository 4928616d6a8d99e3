// What a thread remembers of the arguments of its calls.
#pragma once

#include <atomic>
#include <vector>

#include "wrappers/arguments/buffers.hpp"

namespace commtrail {
struct Signature;
}

namespace commtrail::arguments {

/// What the journal last got for a call site.
struct SiteArguments {
    const Signature* send_type = nullptr;
    const Signature* receive_type = nullptr;
    uint64_t reduction = UINT64_MAX;  ///< The key of the operator.
    int8_t flags = -1;                ///< The wildcards of a receive, or the assertion of a fence.
    // These faults are recorded once for a site.
    bool has_overlapped = false;
    bool has_moved_too_much = false;
    bool has_moved_too_little = false;
    uint8_t complaints = 0;
};

struct WindowFacts;

struct ThreadState {
    ThreadState() { ++count; }

    /// One thread cannot tell which of its requests another has ended, so buffers are compared only while this is 1.
    static inline std::atomic<uint32_t> count = 0;

    std::vector<SiteArguments> sites;     ///< By call site.
    WindowFacts* freed_window = nullptr;  ///< During MPI_Win_free.
    OpenBuffers buffers;
};

}  // namespace commtrail::arguments
