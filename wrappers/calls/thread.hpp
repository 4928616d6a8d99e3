// What the tracer keeps for each thread that calls MPI.
#pragma once

#include <optional>

#include "output/journal/stream.hpp"
#include "wrappers/arguments/thread_state.hpp"
#include "wrappers/handles/requests.hpp"
#include "wrappers/paths/call_sites.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {

/// When a thread ends, the next new one takes its Thread over, with the requests that it left open.
struct Thread {
    /// Null once the tracer has detached.
    [[gnu::always_inline]] static Thread* current() {
        Thread* thread = own;
        if (thread != nullptr && thread->state_seen == state_changes.load(std::memory_order_acquire)) [[likely]]
            return thread;
        return catch_up();
    }

    uint64_t state_seen = 0;
    journal::Stream* stream = &forgetful;  ///< Where the next call goes.
    CallSites sites{tracer().settings.call_depth > 1 ? tracer().settings.call_depth : 0};
    RequestTable requests;
    arguments::ThreadState arguments;
    bool stores_all_calls = tracer().settings.all_calls;
    /// The C function of the Fortran routine that is being recorded, which is not recorded again.
    Function in_fortran = Function::count;
    /// For each open annotated region, the stream that has its Enter.
    std::vector<journal::Stream*> regions;
    uint64_t unrecorded_regions = 0;  ///< Open beyond the deepest that is recorded.
    /// The ids of annotations' names, by a hash of their text.
    tsl::robin_map<uint64_t, uint32_t> names;
    std::vector<event::BlockSizes> block_sizes;
    uint64_t last_io = 0;

    std::optional<journal::Stream> recording;
    journal::Stream forgetful;
    journal::StreamSection* section = nullptr;
    uint64_t unloads_seen = 0;

private:
    static Thread* catch_up();
    static void end(void* thread);

    [[gnu::tls_model("initial-exec")]] static inline thread_local Thread* own = nullptr;
};

}  // namespace commtrail
