// What an `event::Argument` tells about the arguments of its call.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace commtrail {

struct Definitions;
namespace event {
struct Argument;
}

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

/// Whether it tells of a fault of the call that it stands in.
constexpr bool is_complaint(ArgumentKind kind) {
    using enum ArgumentKind;
    return kind == invalid || kind == rejected || kind == overlap || kind == unequal_sizes;
}
/// `passes count = -5, but it must be 0 or more`, for a complaint. It continues a sentence about the call.
std::string argument_text(const Definitions& definitions, const event::Argument& argument);

// A type signature is the part of a type that repeats: `MPI_INT`, or `8 B of MPI_INT, 8 B of MPI_DOUBLE`.
inline constexpr std::string_view after_run_length = " B of ";
inline constexpr std::string_view between_runs = ", ";
/// The name of every operator that the program has defined.
inline constexpr std::string_view own_operator = "an operator of its own";

// The types that signatures are made of, each with its arithmetic and with how 64-bit Linux represents it.
// clang-format off
#define COMMTRAIL_BASIC_TYPES(X)                                                                                       \
    X(MPI_BYTE, unknown, "byte") \
    X(MPI_PACKED, unknown, "packed") \
    X(MPI_CHAR, unknown, "i1") \
    X(MPI_SIGNED_CHAR, integer, "i1") \
    X(MPI_UNSIGNED_CHAR, integer, "u1") \
    X(MPI_SHORT, integer, "i2") \
    X(MPI_UNSIGNED_SHORT, integer, "u2") \
    X(MPI_INT, integer, "i4") \
    X(MPI_UNSIGNED, integer, "u4") \
    X(MPI_LONG, integer, "i8") \
    X(MPI_UNSIGNED_LONG, integer, "u8") \
    X(MPI_LONG_LONG, integer, "i8") \
    X(MPI_UNSIGNED_LONG_LONG, integer, "u8") \
    X(MPI_INT8_T, integer, "i1") \
    X(MPI_INT16_T, integer, "i2") \
    X(MPI_INT32_T, integer, "i4") \
    X(MPI_INT64_T, integer, "i8") \
    X(MPI_UINT8_T, integer, "u1") \
    X(MPI_UINT16_T, integer, "u2") \
    X(MPI_UINT32_T, integer, "u4") \
    X(MPI_UINT64_T, integer, "u8") \
    X(MPI_AINT, integer, "i8") \
    X(MPI_OFFSET, integer, "i8") \
    X(MPI_COUNT, integer, "i8") \
    X(MPI_FLOAT, floating, "f4") \
    X(MPI_DOUBLE, floating, "f8") \
    X(MPI_LONG_DOUBLE, floating, "f16") \
    X(MPI_C_BOOL, unknown, "bool") \
    X(MPI_C_FLOAT_COMPLEX, floating, "c8") \
    X(MPI_C_DOUBLE_COMPLEX, floating, "c16") \
    X(MPI_CHARACTER, unknown, "i1") \
    X(MPI_LOGICAL, unknown, "logical") \
    X(MPI_INTEGER, integer, "i4") \
    X(MPI_REAL, floating, "f4") \
    X(MPI_DOUBLE_PRECISION, floating, "f8") \
    X(MPI_COMPLEX, floating, "c8") \
    X(MPI_DOUBLE_COMPLEX, floating, "c16")
// clang-format on

}  // namespace commtrail
