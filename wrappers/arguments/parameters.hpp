// The arguments of the functions that move no data, by a table.
#pragma once

#include <string_view>
#include <utility>

#include "wrappers/arguments/one_sided.hpp"

namespace commtrail::arguments {

/// A function without `MPI_` and `_c`, and a word for each of its first parameters: `_` if it is not examined, or else
/// a letter for the rule, a colon, and its name.
///
///     a  an address      n  0 or more       p  1 or more    s  a status       l  lengths, as many as the first
///     c  a communicator  g  a group         t  a datatype   w  a window       k  a color
struct Parameters {
    std::string_view function;
    std::string_view words;
};

inline constexpr Parameters parameter_table[] = {
    {"Wait", "a:request s:status"},
    {"Waitall", "n:count"},
    {"Waitany", "n:count _ a:index s:status"},
    {"Waitsome", "n:incount _ a:outcount"},
    {"Test", "a:request a:flag s:status"},
    {"Testall", "n:count _ a:flag"},
    {"Testany", "n:count _ a:index a:flag s:status"},
    {"Testsome", "n:incount _ a:outcount"},
    {"Start", "a:request"},
    {"Startall", "n:count"},
    {"Cancel", "a:request"},
    {"Request_free", "a:request"},
    {"Buffer_attach", "_ n:size"},
    {"Comm_dup", "c:comm a:newcomm"},
    {"Comm_idup", "c:comm a:newcomm a:request"},
    {"Comm_split", "c:comm k:color _ a:newcomm"},
    {"Comm_split_type", "c:comm _ _ _ a:newcomm"},
    {"Comm_create", "c:comm g:group a:newcomm"},
    {"Comm_create_group", "c:comm g:group n:tag a:newcomm"},
    {"Comm_group", "c:comm a:group"},
    {"Comm_compare", "c:comm1 c:comm2 a:result"},
    {"Intercomm_create", "c:local_comm n:local_leader _ _ _ a:newintercomm"},
    {"Intercomm_merge", "c:intercomm _ a:newintracomm"},
    {"Cart_create", "c:comm_old n:ndims _ _ _ a:comm_cart"},
    {"Cart_coords", "c:comm n:rank n:maxdims"},
    {"Cart_get", "c:comm n:maxdims"},
    {"Cart_rank", "c:comm _ a:rank"},
    {"Cart_shift", "c:comm n:direction _ a:rank_source a:rank_dest"},
    {"Cart_sub", "c:comm _ a:newcomm"},
    {"Dims_create", "p:nnodes n:ndims"},
    {"Group_incl", "g:group n:n _ a:newgroup"},
    {"Group_excl", "g:group n:n _ a:newgroup"},
    {"Op_create", "_ _ a:op"},
    {"Type_contiguous", "n:count t:oldtype a:newtype"},
    {"Type_vector", "n:count n:blocklength _ t:oldtype a:newtype"},
    {"Type_create_hvector", "n:count n:blocklength _ t:oldtype a:newtype"},
    {"Type_indexed", "n:count l:array_of_blocklengths _ t:oldtype a:newtype"},
    {"Type_create_hindexed", "n:count l:array_of_blocklengths _ t:oldtype a:newtype"},
    {"Type_create_indexed_block", "n:count n:blocklength _ t:oldtype a:newtype"},
    {"Type_create_struct", "n:count l:array_of_blocklengths _ _ a:newtype"},
    {"Type_create_subarray", "p:ndims a:array_of_sizes a:array_of_subsizes a:array_of_starts _ t:oldtype a:newtype"},
    {"Type_create_resized", "t:oldtype _ _ a:newtype"},
    {"Type_dup", "t:oldtype a:newtype"},
    {"Win_create", "_ n:size p:disp_unit _ c:comm a:win"},
    {"Win_allocate", "n:size p:disp_unit _ c:comm a:baseptr a:win"},
    {"Win_allocate_shared", "n:size p:disp_unit _ c:comm a:baseptr a:win"},
    {"Win_create_dynamic", "_ c:comm a:win"},
    {"Win_lock_all", "_ w:win"},
    {"Win_unlock_all", "w:win"},
    {"Win_post", "g:group _ w:win"},
    {"Win_start", "g:group _ w:win"},
    {"Win_complete", "w:win"},
    {"Win_wait", "w:win"},
    {"Alloc_mem", "n:size _ a:baseptr"},
};

/// Empty for a function that is not in the table.
constexpr std::string_view parameter_words(std::string_view function) {
    for (const Parameters& row : parameter_table) {
        if (row.function == function) return row.words;
    }
    return {};
}

/// `_` beyond the last.
constexpr std::string_view nth_word(std::string_view words, size_t index) {
    for (; index > 0; --index) {
        const size_t space = words.find(' ');
        if (space == std::string_view::npos) return "_";
        words.remove_prefix(space + 1);
    }
    return words.substr(0, words.find(' '));
}

// These ask MPI nothing about a handle: it may not be running, or may end the job over the question.
[[gnu::always_inline]] inline void forbid_null_comm(const Examiner& call, std::string_view name, MPI_Comm comm) {
    if (comm == MPI_COMM_NULL || key_of(comm) == 0) [[unlikely]]
        complain_of_comm(call, name, comm);
}
[[gnu::always_inline]] inline void forbid_null_type(const Examiner& call, std::string_view name, MPI_Datatype type) {
    if (type == MPI_DATATYPE_NULL || key_of(type) == 0) [[unlikely]]
        examine_datatype(call, name, type);
}

/// `first` is the function's first argument.
template <char letter>
[[gnu::always_inline]] inline void examine_parameter(const Examiner& call, [[maybe_unused]] std::string_view name,
                                                     [[maybe_unused]] auto value, [[maybe_unused]] auto first) {
    if constexpr (letter == 'a') {
        call.address(name, value);
    } else if constexpr (letter == 'n') {
        call.natural(name, value);
    } else if constexpr (letter == 'p') {
        call.require(value > 0, name, rule::positive, value);
    } else if constexpr (letter == 's') {
        call.results(value);
    } else if constexpr (letter == 'l') {
        if (first > 0) call.address(name, value);
        for (int64_t index = 0; value != nullptr && index < first; ++index)
            call.require(value[index] >= 0, name, "[{1}] = {0}, but it must be 0 or more", value[index], index);
    } else if constexpr (letter == 'c') {
        forbid_null_comm(call, name, value);
    } else if constexpr (letter == 'g') {
        call.require(value != MPI_GROUP_NULL, name, " = MPI_GROUP_NULL, but it must be a group");
    } else if constexpr (letter == 't') {
        forbid_null_type(call, name, value);
    } else if constexpr (letter == 'w') {
        examine_window(call, value);
    } else if constexpr (letter == 'k') {
        call.require(value >= 0 || value == MPI_UNDEFINED, name, " = {0}, but it must be 0 or more, or MPI_UNDEFINED",
                     value);
    } else {
        static_assert(letter == '_');
    }
}

}  // namespace commtrail::arguments
