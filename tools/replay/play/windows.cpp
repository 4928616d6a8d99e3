#include "tools/replay/play/windows.hpp"

#include "tools/replay/play/collectives.hpp"
#include "tools/replay/play/mpi.hpp"

namespace commtrail::replay {
namespace {

MPI_Datatype integer_of(Bytes bytes) {
    return bytes.value >= 8   ? MPI_INT64_T
           : bytes.value >= 4 ? MPI_INT32_T
           : bytes.value >= 2 ? MPI_INT16_T
                              : MPI_INT8_T;
}

int flush(const Step& step, MPI_Win window) {
    const bool all = step.peer == Rank::any;
    if (step.function == FunctionKind::win_flush)
        return all ? MPI_Win_flush_all(window) : MPI_Win_flush(raw(step.peer), window);
    if (step.function != FunctionKind::win_flush_local) return MPI_Win_sync(window);
    return all ? MPI_Win_flush_local_all(window) : MPI_Win_flush_local(raw(step.peer), window);
}

}  // namespace

Windows::Windows(const Needs& needs, const Communicators& comms, SizeScale scale)
    : needs_(needs), comms_(comms), scale_(scale), windows_(needs.window_bytes.size()) {}

void Windows::perform(Request& request, BlockSizesReader& block_sizes) {
    const Step& step = request.step;
    Entry& window = windows_[raw(step.window)];
    const bool all = step.peer == Rank::any;
    switch (step.action) {
        case Action::create_window: return create(step, window);
        case Action::free_window:
            check(MPI_Win_free(&window.handle));
            if (window.own_memory != nullptr) check(MPI_Free_mem(window.own_memory));
            window = {};
            return;
        case Action::fence: return check(MPI_Win_fence(0, window.handle));
        case Action::transfer: return transfer(request, window);
        case Action::lock:
            if (all) return check(MPI_Win_lock_all(0, window.handle));
            return check(
                MPI_Win_lock(step.exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, raw(step.peer), 0, window.handle));
        case Action::unlock:
            return check(all ? MPI_Win_unlock_all(window.handle) : MPI_Win_unlock(raw(step.peer), window.handle));
        case Action::flush: return check(flush(step, window.handle));
        case Action::close_access: return check(MPI_Win_complete(window.handle));
        case Action::close_exposure: return check(MPI_Win_wait(window.handle));
        default: return open_epoch(step, window.handle, block_sizes);
    }
}

void Windows::close() {
    for (Entry& window : windows_) {
        if (window.handle != MPI_WIN_NULL) check(COMMTRAIL_UNTRACED(MPI_Win_free)(&window.handle));
    }
}

void Windows::create(const Step& step, Entry& window) {
    constexpr uint64_t widest_atomic = 16;
    const uint64_t largest = std::max(static_cast<uint64_t>(needs_.window_bytes[raw(step.window)]), widest_atomic);
    window.origin.resize(largest);
    window.result.resize(largest);
    // MPICH misplaces a rank's part of an allocated window unless all sizes are multiples of 16.
    const auto size = static_cast<MPI_Aint>((std::max(largest, step.bytes.value) + 15) / 16 * 16);
    // Open MPI cannot create a window of one member over the program's memory.
    if (step.function == FunctionKind::win_create && comms_.membership(step.comm).size > 1) {
        check(MPI_Alloc_mem(size, MPI_INFO_NULL, &window.own_memory));
        std::memset(window.own_memory, 0, largest);
        check(MPI_Win_create(window.own_memory, size, 1, MPI_INFO_NULL, comms_[step.comm], &window.handle));
    } else {
        void* base = nullptr;
        check(MPI_Win_allocate(size, 1, MPI_INFO_NULL, comms_[step.comm], &base, &window.handle));
    }
    check(MPI_Win_set_errhandler(window.handle, MPI_ERRORS_RETURN));
}

void Windows::transfer(Request& request, Entry& window) const {
    const Step& step = request.step;
    const auto call = [&](auto* plain, auto* with_request, auto... arguments) {
        check(step.blocks() ? plain(arguments..., window.handle)
                            : with_request(arguments..., window.handle, &request.handle));
    };
    const int target = raw(step.peer);
    const auto bytes = static_cast<int>(scale_(step.bytes).value);
    const Addends sum(static_cast<uint64_t>(bytes));
    std::byte* const origin = window.origin.data();
    std::byte* const result = window.result.data();
    switch (step.kind) {
        case RmaKind::put: return call(MPI_Put, MPI_Rput, origin, bytes, MPI_BYTE, target, 0, bytes, MPI_BYTE);
        case RmaKind::get: return call(MPI_Get, MPI_Rget, result, bytes, MPI_BYTE, target, 0, bytes, MPI_BYTE);
        case RmaKind::accumulate:
            return call(MPI_Accumulate, MPI_Raccumulate, origin, sum.count, sum.type, target, 0, sum.count, sum.type,
                        MPI_SUM);
        case RmaKind::get_accumulate:
            return call(MPI_Get_accumulate, MPI_Rget_accumulate, origin, sum.count, sum.type, result, sum.count,
                        sum.type, target, 0, sum.count, sum.type, step.only_reads ? MPI_NO_OP : MPI_SUM);
        case RmaKind::fetch_and_op:
            return check(MPI_Fetch_and_op(origin, result, integer_of(step.bytes), target, 0,
                                          step.only_reads ? MPI_NO_OP : MPI_SUM, window.handle));
        case RmaKind::compare_and_swap:
            return check(
                MPI_Compare_and_swap(origin, origin + 8, result, integer_of(step.bytes), target, 0, window.handle));
    }
}

void Windows::open_epoch(const Step& step, MPI_Win window, BlockSizesReader& block_sizes) {
    std::vector<int> ranks;
    for (uint64_t index = step.first_block_run; index < step.first_block_run + step.block_runs; ++index) {
        if (const event::BlockSizes& member = block_sizes[index]; member.ranks > 0) ranks.push_back(raw(member.first));
    }
    MPI_Group all = MPI_GROUP_NULL;
    check(MPI_Win_get_group(window, &all));
    const Subgroup group(all, ranks);
    check(step.action == Action::open_access ? MPI_Win_start(group.handle, 0, window)
                                             : MPI_Win_post(group.handle, 0, window));
}

}  // namespace commtrail::replay
