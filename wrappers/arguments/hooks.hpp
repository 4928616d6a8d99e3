// What each recorded call does with its arguments, for `commtrail check`.
//
// MPI may end the job over an argument, so what is wrong with one is recorded before the call goes to MPI.
#pragma once

#include <tuple>
#include <utility>

#include "wrappers/arguments/collectives.hpp"
#include "wrappers/arguments/function_name.hpp"
#include "wrappers/arguments/messages.hpp"
#include "wrappers/arguments/new_types.hpp"
#include "wrappers/arguments/one_sided.hpp"
#include "wrappers/arguments/parameters.hpp"

namespace commtrail::arguments {

/// The checks of a function.
enum class Checks : uint8_t {
    none,
    by_table,
    send,
    receive,
    sendrecv,
    sendrecv_replace,
    matched_receive,
    barrier,
    bcast,
    gather,
    gatherv,
    scatter,
    scatterv,
    allgather,
    alltoall,
    allgatherv,
    alltoallv,
    reduce,
    allreduce,
    reduce_scatter,  ///< The last of those that have a nonblocking form.
    probe,
    put,
    get,
    accumulate,
    get_accumulate,
    fetch_and_op,
    compare_and_swap,
    fence,
    lock,
    end_of_access,
    free_window,
    free_comm,
    commit_or_free_type,
};

constexpr Checks checks_of(FunctionName name) {
    using enum Checks;
    if (name.is_form_of("Send", "Bsend", "Ssend", "Rsend")) return send;
    if (name.is_form_of("Recv")) return receive;
    if (name.is_form_of("Sendrecv")) return sendrecv;
    if (name.is_form_of("Sendrecv_replace")) return sendrecv_replace;
    if (name.is_form_of("Mrecv")) return matched_receive;
    if (name.is_form_of("Barrier")) return barrier;
    if (name.is_form_of("Bcast")) return bcast;
    if (name.is_form_of("Gather")) return gather;
    if (name.is_form_of("Gatherv")) return gatherv;
    if (name.is_form_of("Scatter")) return scatter;
    if (name.is_form_of("Scatterv")) return scatterv;
    if (name.is_form_of("Allgather", "Neighbor_allgather")) return allgather;
    if (name.is_form_of("Alltoall", "Neighbor_alltoall")) return alltoall;
    if (name.is_form_of("Allgatherv", "Neighbor_allgatherv")) return allgatherv;
    if (name.is_form_of("Alltoallv", "Alltoallw", "Neighbor_alltoallv", "Neighbor_alltoallw")) return alltoallv;
    if (name.is_form_of("Reduce")) return reduce;
    if (name.is_form_of("Allreduce", "Scan", "Exscan")) return allreduce;
    if (name.is_form_of("Reduce_scatter", "Reduce_scatter_block")) return reduce_scatter;
    if (name.is_form_of("Probe", "Mprobe")) return probe;
    if (name.is("Put", "Rput")) return put;
    if (name.is("Get", "Rget")) return get;
    if (name.is("Accumulate", "Raccumulate")) return accumulate;
    if (name.is("Get_accumulate", "Rget_accumulate")) return get_accumulate;
    if (name.is("Fetch_and_op")) return fetch_and_op;
    if (name.is("Compare_and_swap")) return compare_and_swap;
    if (name.is("Win_fence")) return fence;
    if (name.is("Win_lock")) return lock;
    if (name.is("Win_unlock")) return end_of_access;
    if (name.is("Win_free")) return free_window;
    if (name.is("Comm_free")) return free_comm;
    if (name.is("Type_commit", "Type_free")) return commit_or_free_type;
    return parameter_words(name.whole()).empty() ? none : by_table;
}

template <Function function>
inline constexpr FunctionName name_of{function};

template <Function function, size_t... index>
[[gnu::always_inline]] inline void examine_by_table(const Examiner& call, std::index_sequence<index...> /*unused*/,
                                                    auto... values) {
    constexpr std::string_view words = parameter_words(name_of<function>.whole());
    constexpr std::array each{nth_word(words, index)...};
    const auto first = std::get<0>(std::tuple(values...));
    (examine_parameter<each[index][0]>(call, each[index].substr(each[index][0] == '_' ? 0 : 2), values, first), ...);
}

inline void examine_freed_comm(const Examiner& call, const MPI_Comm* comm) {
    call.address("comm", comm);
    if (comm == nullptr) return;
    forbid_null_comm(call, "comm", *comm);
    call.require(*comm != MPI_COMM_WORLD && *comm != MPI_COMM_SELF, "comm",
                 " = a predefined communicator, which must not be freed");
}

template <Function function>
[[gnu::always_inline]] inline void examine(const Examiner& call, auto... values) {
    using enum Checks;
    constexpr FunctionName name = name_of<function>;
    constexpr Checks checks = checks_of(name);
    [[maybe_unused]] constexpr Form form = name.form();
    [[maybe_unused]] constexpr bool neighbours = name.whole().find("eighbor_") != std::string_view::npos;
    if constexpr (checks == by_table)
        examine_by_table<function>(call, std::make_index_sequence<sizeof...(values)>(), values...);
    if constexpr (checks == send) examine_transfer<Direction::send, form>(call, values...);
    if constexpr (checks == receive) examine_transfer<Direction::receive, form>(call, values...);
    if constexpr (checks == sendrecv) examine_sendrecv<form>(call, values...);
    if constexpr (checks == sendrecv_replace) examine_sendrecv_replace<form>(call, values...);
    if constexpr (checks == matched_receive) examine_matched_receive<form>(call, values...);
    if constexpr (checks == barrier) examine_barrier<form>(call, values...);
    if constexpr (checks == bcast) examine_bcast<form>(call, values...);
    if constexpr (checks == gather) examine_rooted<form, Direction::send>(call, values...);
    if constexpr (checks == gatherv) examine_gatherv<form>(call, values...);
    if constexpr (checks == scatter) examine_scatter<form>(call, values...);
    if constexpr (checks == scatterv) examine_scatterv<form>(call, values...);
    if constexpr (checks == allgather) examine_exchange<form, Exchange{false, neighbours}>(call, values...);
    if constexpr (checks == alltoall) examine_exchange<form, Exchange{true, neighbours}>(call, values...);
    if constexpr (checks == allgatherv) examine_allgatherv<form, neighbours>(call, values...);
    if constexpr (checks == alltoallv) examine_alltoallv<form, neighbours>(call, values...);
    if constexpr (checks == reduce) examine_reduce<form>(call, values...);
    if constexpr (checks == allreduce) examine_allreduce<form, name.is_form_of("Exscan")>(call, values...);
    if constexpr (checks == reduce_scatter) examine_reduce_scatter<form>(call, values...);
    if constexpr (checks == probe) examine_probe<form>(call, values...);
    if constexpr (checks == put || checks == get) examine_put_or_get<checks == put>(call, values...);
    if constexpr (checks == accumulate) examine_accumulate(call, values...);
    if constexpr (checks == get_accumulate) examine_get_accumulate(call, values...);
    if constexpr (checks == fetch_and_op) examine_fetch_and_op(call, values...);
    if constexpr (checks == compare_and_swap) examine_compare_and_swap(call, values...);
    if constexpr (checks == fence) examine_fence(call, values...);
    if constexpr (checks == lock) examine_lock(call, values...);
    if constexpr (checks == end_of_access) examine_target(call, "rank", values...);
    if constexpr (checks == free_comm) examine_freed_comm(call, values...);
    if constexpr (checks == free_window) {
        const MPI_Win* window{values...};
        call.address("win", window);
        call.thread().freed_window = window != nullptr ? examine_window(call, *window) : nullptr;
    }
    if constexpr (checks == commit_or_free_type) {
        const MPI_Datatype* type{values...};
        call.address("datatype", type);
        if (type != nullptr) forbid_null_type(call, "datatype", *type);
    }
}

/// Keeps what later calls need to know of the handle that a call has made or freed.
template <Function function>
[[gnu::always_inline]] inline void follow_handles([[maybe_unused]] const Examiner& call, auto... values) {
    constexpr FunctionName name = name_of<function>;
    [[maybe_unused]] const std::tuple all(values...);
    [[maybe_unused]] constexpr size_t last = sizeof...(values) - 1;
    if constexpr (name.is("Type_vector", "Type_create_hvector", "Type_hvector")) {
        define_vector<!name.is("Type_vector")>(values...);
    } else if constexpr (name.is("Type_contiguous", "Type_indexed", "Type_create_hindexed", "Type_hindexed",
                                 "Type_create_indexed_block", "Type_create_hindexed_block", "Type_create_subarray",
                                 "Type_create_darray")) {
        define_repetition(std::get<last - 1>(all), std::get<last>(all));
    } else if constexpr (name.is("Type_create_resized")) {
        define_repetition(std::get<0>(all), std::get<last>(all));
    } else if constexpr (name.is("Type_dup")) {
        define_copy(values...);
    } else if constexpr (name.is("Type_create_struct", "Type_struct")) {
        define_struct(values...);
    } else if constexpr (name.is("Type_get_contents", "File_get_view", "Type_create_f90_complex",
                                 "Type_create_f90_integer", "Type_create_f90_real", "Type_get_value_index")) {
        datatypes_have_aliases = true;
    } else if constexpr (name.is("Win_create")) {
        define_window(call, *std::get<last>(all), std::get<4>(all), std::get<2>(all));
    } else if constexpr (name.is("Win_allocate", "Win_allocate_shared")) {
        define_window(call, *std::get<last>(all), std::get<3>(all), std::get<1>(all));
    } else if constexpr (name.is("Win_create_dynamic")) {
        define_window(call, *std::get<last>(all), std::get<1>(all), 0);
    } else if constexpr (name.is("Win_free")) {
        if (WindowFacts* window = std::exchange(call.thread().freed_window, nullptr)) window_facts.erase(*window);
    }
}

[[gnu::always_inline]] inline Examiner examiner_of(auto& call) {
    return {call.thread().arguments, call.stream(), call.call_site_id()};
}

/// After the call's Enter, and before it goes to MPI.
template <Function function>
[[gnu::always_inline]] inline void before([[maybe_unused]] auto& call, [[maybe_unused]] auto... values) {
    constexpr FunctionName name = name_of<function>;
    if constexpr (checks_of(name) != Checks::none) examine<function>(examiner_of(call), values...);
    if constexpr (name.whole().starts_with("Wait") || name.is("Test", "Testall", "Testany", "Testsome"))
        call.thread().arguments.buffers.note_completion();
    // After these the program may know that a request is complete, though it is open for the tracer.
    if constexpr (name.whole().starts_with("Request_get_status") || name.is("Request_free", "Cancel"))
        call.thread().arguments.buffers.clear();
}

/// When MPI has returned, and before the call's Leave.
template <Function function>
[[gnu::always_inline]] inline void after([[maybe_unused]] auto& call, [[maybe_unused]] auto result,
                                         [[maybe_unused]] auto... values) {
    constexpr FunctionName name = name_of<function>;
    constexpr Checks checks = checks_of(name);
    if constexpr (checks != Checks::none) {
        if (result != MPI_SUCCESS) [[unlikely]]
            return note_failure(examiner_of(call), result);
    }
    if constexpr (checks >= Checks::send && checks <= Checks::reduce_scatter && name.form() == Form::nonblocking) {
        call.thread().arguments.buffers.assign(call.opened_request());
    } else if constexpr (name.whole().starts_with("Type_") || name.whole().starts_with("Win_") ||
                         name.is("File_get_view")) {
        if constexpr (std::is_same_v<decltype(result), int>) {
            if (result == MPI_SUCCESS) follow_handles<function>(examiner_of(call), values...);
        }
    }
}

}  // namespace commtrail::arguments
