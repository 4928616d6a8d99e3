// The size of a received message, where MPI does not tell it.
//
// The `bytes` of an event::Receive may hold one of these marks. Such a receive may also have a wildcard as its source
// or tag. MessageMatcher takes what is missing from the matching send.
#pragma once

#include "commset/ids.hpp"

namespace commtrail {

inline constexpr uint64_t unknown_size_bit = uint64_t{1} << 63;
inline constexpr uint64_t truncated_bit = uint64_t{1} << 62;

/// For a message that fitted a buffer of size `room`.
constexpr Bytes unknown_size(Bytes room) { return {room.value | unknown_size_bit}; }
/// For a message that was too long. `room` is 0 if that is not known either.
constexpr Bytes truncated_size(Bytes room) { return {room.value | unknown_size_bit | truncated_bit}; }

constexpr bool is_unknown(Bytes size) { return (size.value & unknown_size_bit) != 0; }
constexpr bool is_truncated(Bytes size) { return is_unknown(size) && (size.value & truncated_bit) != 0; }
/// `size` itself if it is known, and else the size of the buffer.
constexpr Bytes size_or_room(Bytes size) { return is_unknown(size) ? Bytes{size.value & (truncated_bit - 1)} : size; }

}  // namespace commtrail
