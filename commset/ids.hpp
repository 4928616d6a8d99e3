// A distinct type for each kind of number, so that one cannot be passed for another.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace commtrail {

/// The most ranks that a job may have.
inline constexpr int32_t most_ranks = 1 << 22;

/// A rank in a communicator. On an intercommunicator, a rank of the remote group.
enum class Rank : int32_t { none = -1, any = -2, root_self = -3, root_this_group = -4 };
/// A process of the trace. The ranks of spawned jobs follow those of the first job.
enum class WorldRank : int32_t { none = -1 };
enum class Tag : int32_t { none = -1, any = -2 };
/// Unique among the active requests of one process.
enum class RequestId : uint64_t { none = 0 };

// Each of these is an index into one table of the definitions.
enum class CommId : uint32_t { none = UINT32_MAX };
enum class FileId : uint32_t { none = UINT32_MAX };
enum class GroupId : uint32_t { none = UINT32_MAX };
enum class LocationId : uint32_t { none = UINT32_MAX };
enum class ModuleId : uint32_t { none = UINT32_MAX };
enum class NameId : uint32_t { none = UINT32_MAX };
enum class RegionId : uint32_t { none = UINT32_MAX };
enum class SiteId : uint32_t { none = UINT32_MAX };
enum class WindowId : uint32_t { none = UINT32_MAX };

/// An amount that adds to and compares with its own unit only.
template <typename Unit>
struct Quantity {
    uint64_t value = 0;

    friend constexpr auto operator<=>(Quantity, Quantity) = default;
    friend constexpr Quantity operator+(Quantity a, Quantity b) { return {a.value + b.value}; }
    friend constexpr Quantity operator-(Quantity a, Quantity b) { return {a.value - b.value}; }
    friend constexpr Quantity operator*(Quantity a, uint64_t factor) { return {a.value * factor}; }
    constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
};
using Ticks = Quantity<struct TickUnit>;
using Bytes = Quantity<struct ByteUnit>;

/// `whole` minus `part`, or 0 where `part` is longer.
constexpr Ticks without(Ticks whole, Ticks part) { return part < whole ? whole - part : Ticks{}; }

template <typename Enum>
constexpr std::underlying_type_t<Enum> raw(Enum id) {
    return static_cast<std::underlying_type_t<Enum>>(id);
}

}  // namespace commtrail
