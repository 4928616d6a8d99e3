// What an `event::Argument` tells about the arguments of its call.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace commtrail {

/// Journals store the numbers, so a new kind goes last.
enum class ArgumentKind : uint8_t {
    // These hold for this call and for the thread's later calls from the same site, until they are given again.
    // `detail` tells apart the sites of a process, since two of them may become one site of the trace.
    send_type,     ///< `text` is the type signature, or none if that is not known.
    receive_type,  ///< The same. In a one-sided call, the type at the target.
    reduction,     ///< `text` names the operator.
    wildcards,     ///< `value` has the bits `any_source_bit` and `any_tag_bit`.
    assertion,     ///< Of a fence. `value` is 1 with MPI_MODE_NOSUCCEED, and else 0.

    // The type signature of a new persistent request is `text`. Its peer is `value` and its tag `detail`, as a Rank and
    // a Tag.
    persistent_send_type,
    persistent_receive_type,

    /// An argument that MPI does not allow. `text` is a phrase, in which `{0}` stands for `value` and `{1}` for
    /// `detail`.
    invalid,
    /// The call has returned an error about its arguments. `text` names the error class.
    rejected,
    /// The call's buffer shares `value` bytes, or with 0 an unknown number, with that of the open request `detail`.
    overlap,
    /// `value` is the displacement unit of the window that the call creates, or 0 for a dynamic window.
    displacement_unit,
    /// A one-sided call reaches further into its target than any before it: to `detail` bytes after the displacement
    /// `value`.
    reach,
    /// A one-sided call has `value` bytes on the side that gives the data, and `detail` on the side that takes it.
    unequal_sizes,
};

/// Their names in an archive.
inline constexpr std::array<std::string_view, 13> argument_names{"send type",
                                                                 "receive type",
                                                                 "reduction",
                                                                 "wildcards",
                                                                 "assertion",
                                                                 "persistent send type",
                                                                 "persistent receive type",
                                                                 "invalid",
                                                                 "rejected",
                                                                 "overlap",
                                                                 "displacement unit",
                                                                 "reach",
                                                                 "unequal sizes"};
static_assert(argument_names.size() == static_cast<size_t>(ArgumentKind::unequal_sizes) + 1);

inline constexpr int64_t any_source_bit = 1;
inline constexpr int64_t any_tag_bit = 2;

}  // namespace commtrail
