// The arguments of one-sided calls.
#pragma once

#include <vector>

#include "wrappers/arguments/examiner.hpp"
#include "wrappers/handles/handle_table.hpp"

namespace commtrail::arguments {

/// A process knows only its own part of a window. So it records how far it reaches into the others' parts, and `check`
/// compares that with their sizes.
struct WindowFacts {
    struct Reach {
        int64_t displacement = -1;
        int64_t end = 0;  ///< If the target has this process's unit.
    };

    int64_t unit = 0;  ///< 0 in a dynamic window.
    std::vector<Reach> targets;
};
inline HandleTable<MPI_Win, WindowFacts> window_facts;
inline std::atomic<bool> window_facts_busy = false;

/// For a window that MPI has just made.
void define_window(Notes notes, MPI_Win window, MPI_Comm comm, int64_t unit);
[[gnu::cold]] void complain_of_window(Notes notes, MPI_Win window);

[[gnu::always_inline]] inline WindowFacts* examine_window(const Examiner& call, MPI_Win handle) {
    WindowFacts* window = window_facts.find(handle);
    if (window == nullptr) [[unlikely]]
        complain_of_window(call, handle);
    return window;
}

/// Null unless there is a target.
[[gnu::always_inline]] inline WindowFacts* examine_target(const Examiner& call, std::string_view name, int target,
                                                          MPI_Win handle) {
    WindowFacts* window = examine_window(call, handle);
    if (window == nullptr || static_cast<size_t>(target) < window->targets.size()) [[likely]]
        return window;
    if (target != MPI_PROC_NULL) call.rank(name, target, static_cast<int>(window->targets.size()));
    return nullptr;
}

inline constexpr BufferNames origin_buffer{"origin_addr", "origin_count", "origin_datatype"};
inline constexpr BufferNames result_buffer{"result_addr", "result_count", "result_datatype"};
inline constexpr BufferNames target_buffer{"", "target_count", "target_datatype"};

/// `local` is the buffer in this process, which `gives` the data or takes it.
[[gnu::always_inline]] inline void examine_access(const Examiner& call, WindowFacts& window, int target,
                                                  int64_t displacement, const Data& local, const Data& remote,
                                                  bool gives) {
    if (local.known == nullptr || remote.known == nullptr) return;
    call.keep_type(Direction::send, local.known);
    call.keep_type(Direction::receive, remote.known);
    const int64_t here = local.count * static_cast<int64_t>(local.known->size.value);
    const int64_t there = remote.count * static_cast<int64_t>(remote.known->size.value);
    if (here != there) [[unlikely]]
        note_unequal_sizes(call, gives ? here : there, gives ? there : here);
    if (window.unit == 0) return;
    call.natural("target_disp", displacement);
    // A longer buffer at the target of a put need not be filled.
    const int64_t span = gives && here < there ? 0 : buffer_of(remote).end;
    int64_t end = 0;
    if (__builtin_mul_overflow(displacement, window.unit, &end) || __builtin_add_overflow(end, span, &end))
        end = INT64_MAX;
    {
        const BriefLock lock(window_facts_busy);
        WindowFacts::Reach& reach = window.targets[static_cast<size_t>(target)];
        if ((displacement <= reach.displacement && end <= reach.end) || span <= 0) [[likely]]
            return;
        reach = {std::max(reach.displacement, displacement), std::max(reach.end, end)};
    }
    note(call, ArgumentKind::reach, displacement, span);
}

template <bool gives>
[[gnu::always_inline]] inline void examine_put_or_get(const Examiner& call, const void* address, int64_t count,
                                                      MPI_Datatype type, int target, int64_t displacement,
                                                      int64_t target_count, MPI_Datatype target_type, MPI_Win handle,
                                                      auto... results) {
    WindowFacts* window = examine_target(call, "target_rank", target, handle);
    if (window == nullptr) return;
    const Data local = call.data(origin_buffer, address, count, type);
    examine_access(call, *window, target, displacement, local, call.elements(target_buffer, target_count, target_type),
                   gives);
    call.results(results...);
}

[[gnu::always_inline]] inline void examine_accumulate(const Examiner& call, const void* address, int64_t count,
                                                      MPI_Datatype type, int target, int64_t displacement,
                                                      int64_t target_count, MPI_Datatype target_type, MPI_Op op,
                                                      MPI_Win handle, auto... results) {
    examine_put_or_get<true>(call, address, count, type, target, displacement, target_count, target_type, handle,
                             results...);
    call.keep_reduction(op, datatype_in_slot(type), true);
}

[[gnu::always_inline]] inline void examine_get_accumulate(const Examiner& call, const void* address, int64_t count,
                                                          MPI_Datatype type, const void* result, int64_t result_count,
                                                          MPI_Datatype result_type, int target, int64_t displacement,
                                                          int64_t target_count, MPI_Datatype target_type, MPI_Op op,
                                                          MPI_Win handle, auto... results) {
    WindowFacts* window = examine_target(call, "target_rank", target, handle);
    if (window == nullptr) return;
    if (op != MPI_NO_OP) call.data(origin_buffer, address, count, type);
    const Data local = call.data(result_buffer, result, result_count, result_type);
    const Data remote = call.elements(target_buffer, target_count, target_type);
    examine_access(call, *window, target, displacement, local, remote, false);
    call.keep_reduction(op, remote.known, true);
    call.results(results...);
}

[[gnu::always_inline]] inline void examine_fetch_and_op(const Examiner& call, const void* address, const void* result,
                                                        MPI_Datatype type, int target, int64_t displacement, MPI_Op op,
                                                        MPI_Win handle) {
    examine_get_accumulate(call, address, 1, type, result, 1, type, target, displacement, 1, type, op, handle);
}

[[gnu::always_inline]] inline void examine_compare_and_swap(const Examiner& call, const void* address,
                                                            const void* compared, const void* result, MPI_Datatype type,
                                                            int target, int64_t displacement, MPI_Win handle) {
    examine_put_or_get<true>(call, address, 1, type, target, displacement, 1, type, handle);
    call.address("compare_addr", compared);
    call.address("result_addr", result);
}

[[gnu::always_inline]] inline void examine_fence(const Examiner& call, int assertion, MPI_Win handle) {
    if (examine_window(call, handle) != nullptr)
        call.keep_flags(ArgumentKind::assertion, (assertion & MPI_MODE_NOSUCCEED) != 0 ? 1 : 0);
}

[[gnu::always_inline]] inline void examine_lock(const Examiner& call, int type, int target, int /*assertion*/,
                                                MPI_Win handle) {
    call.require(type == MPI_LOCK_EXCLUSIVE || type == MPI_LOCK_SHARED, "lock_type",
                 " = {0}, but it must be MPI_LOCK_EXCLUSIVE or MPI_LOCK_SHARED", type);
    examine_target(call, "rank", target, handle);
}

}  // namespace commtrail::arguments
