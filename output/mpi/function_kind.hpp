// What an MPI function means to the tools, beyond the events inside its calls: the last column of functions.txt.
#pragma once

#include <string_view>

#include "output/model/definitions.hpp"

namespace commtrail {

enum class FunctionKind : uint8_t {
    user,   ///< Not an MPI function, but a region of the program.
    other,  ///< The events inside the call tell all that matters.
    local,  ///< Involves no other process, and makes nothing that a trace defines. A short call is only counted.
    init,
    finalize,
    session_init,
    session_finalize,
    get_parent,
    buffered_send,  ///< The three modes include their nonblocking forms.
    synchronous_send,
    ready_send,
    posted_receive,
    matched_receive,
    sendrecv,
    isendrecv,
    partitioned_init,
    immediate_probe,
    matched_probe,
    persistent_start,
    wait,
    wait_any,
    wait_some,
    wait_all,
    test,          ///< Reports at most one request.
    test_all,      ///< May report several.
    request_peek,  ///< Tests requests and leaves them open, so no event tells whether it succeeds.
    request_free,
    cancel,
    neighbourhood,
    comm_dup,
    comm_split,  ///< Makes communicators from the members of one parent, and is collective over that parent.
    comm_create_group,
    intercomm_create,
    intercomm_merge,
    comm_free,
    win_create,  ///< On memory that the program provides.
    win_post,
    win_start,
    win_complete,
    win_wait,
    win_lock,
    win_unlock,
    win_flush,
    win_flush_local,
    request_rma,
    fetch_and_op,
    file,
    file_delete,
};

template <typename... Kinds>
constexpr bool is_one_of(FunctionKind kind, Kinds... kinds) {
    return ((kind == kinds) || ...);
}

constexpr bool starts_mpi(FunctionKind kind) { return is_one_of(kind, FunctionKind::init, FunctionKind::session_init); }
constexpr bool ends_mpi(FunctionKind kind) {
    return is_one_of(kind, FunctionKind::finalize, FunctionKind::session_finalize);
}
constexpr bool bounds_run(FunctionKind kind) { return starts_mpi(kind) || ends_mpi(kind); }
constexpr bool is_test(FunctionKind kind) { return is_one_of(kind, FunctionKind::test, FunctionKind::test_all); }
constexpr bool is_poll(FunctionKind kind) {
    return is_test(kind) || is_one_of(kind, FunctionKind::immediate_probe, FunctionKind::request_peek);
}
constexpr bool is_io(FunctionKind kind) { return is_one_of(kind, FunctionKind::file, FunctionKind::file_delete); }

struct FunctionRow {
    std::string_view name;
    Role role = Role::function;
    FunctionKind kind = FunctionKind::other;
};

/// Indexed by Function.
inline constexpr FunctionRow function_rows[] = {
#include "function_kinds.inc"
};

/// `name` is the C spelling. A name that functions.txt lacks gets the defaults.
FunctionRow function_named(std::string_view name);
/// `user` for `RegionId::none`. It looks the name up, so a loop over events should use FunctionKinds.
FunctionKind function_kind(const Definitions& definitions, RegionId region);

/// The kinds of all regions of a trace.
class FunctionKinds {
public:
    FunctionKinds() = default;
    explicit FunctionKinds(const Definitions& definitions);
    FunctionKind operator[](RegionId region) const { return kinds_[region]; }

private:
    Table<RegionId, FunctionKind> kinds_;
};

/// Finds the calls between which a program runs. A session that is opened inside that time is no bound.
class RunBounds {
public:
    enum class Bound : uint8_t { none, start, end };

    /// Takes the calls in their order.
    Bound add(FunctionKind kind) {
        if (starts_mpi(kind)) return ++open_ == 1 || kind == FunctionKind::init ? Bound::start : Bound::none;
        if (ends_mpi(kind)) return --open_ == 0 || kind == FunctionKind::finalize ? Bound::end : Bound::none;
        return Bound::none;
    }

private:
    int32_t open_ = 0;
};

}  // namespace commtrail
