// What the tracer knows of datatypes, and the sizes of messages.
#pragma once

#include <array>
#include <atomic>

#include "commset/ids.hpp"
#include "wrappers/handles/signatures.hpp"
#include "wrappers/runtime/hashing.hpp"
#include "wrappers/runtime/mpi.hpp"

namespace commtrail {

/// Where one element lies, in bytes from the address of its buffer.
struct Layout {
    int64_t first = 0;
    int64_t span = 0;    ///< From its first byte to after its last.
    int64_t extent = 0;  ///< From one element to the next.
};

struct Datatype {
    Bytes size{};
    const Signature* signature = nullptr;
    bool is_committed = false;
    Arithmetic arithmetic = Arithmetic::unknown;  ///< Unknown for all derived types.
    /// Of a vector of elements without gaps: the bytes of a block, and those from one block to the next. Else 0.
    int32_t block = 0;
    int32_t stride = 0;
};

/// A datatype has the slot that its handle names, if that was free when the type was made. It keeps the slot until it
/// is freed, so a reader needs no lock: MPI forbids freeing a type while another thread passes it to a call.
struct alignas(128) DatatypeSlot : Datatype {
    static constexpr uint64_t vacant = 0;
    /// Set in the key of a type that has been freed.
    static constexpr uint64_t freed_bit = uint64_t{1} << 63;

    std::atomic<bool> has_layout = false;
    std::atomic<uint64_t> key = vacant;
    Layout layout;
    uint64_t serial = 0;  ///< Unlike a handle, it is never used again.
};
inline std::array<DatatypeSlot, 512> datatype_slots;

[[gnu::always_inline]] inline DatatypeSlot& slot_of(MPI_Datatype type) {
    return datatype_slots[KeyHash()(key_of(type)) % datatype_slots.size()];
}

/// For a type that does not have its slot, or is new. Null for a handle that is no datatype. It raises no error: the
/// program's own call will.
DatatypeSlot* learn_datatype(MPI_Datatype type);

/// Null unless `type` has its slot.
[[gnu::always_inline]] inline DatatypeSlot* datatype_in_slot(MPI_Datatype type) {
    DatatypeSlot& slot = slot_of(type);
    const uint64_t key = key_of(type);
    return key != DatatypeSlot::vacant && slot.key.load(std::memory_order_acquire) == key ? &slot : nullptr;
}

[[gnu::always_inline]] inline DatatypeSlot* find_datatype(MPI_Datatype type) {
    DatatypeSlot* known = datatype_in_slot(type);
    return __builtin_expect(known != nullptr, 1) ? known : learn_datatype(type);
}

/// For a type that MPI has just made. Its size is filled in here.
void define_datatype(MPI_Datatype type, const Datatype& facts);
void commit_datatype(MPI_Datatype type);
void forget_datatype(MPI_Datatype type);
/// Whether the program has freed `type`, and the handle is known to have no new meaning.
bool is_freed_datatype(MPI_Datatype type);
/// MPI has given the program handles of types that exist already. Freeing one of them need not end the type.
inline std::atomic<bool> datatypes_have_aliases = false;

void learn_layout(MPI_Datatype type, DatatypeSlot& known);
/// MPI is asked only when a layout is first needed, which for many types is never.
[[gnu::always_inline]] inline const Layout& layout_of(MPI_Datatype type, DatatypeSlot& known) {
    if (!known.has_layout.load(std::memory_order_acquire)) [[unlikely]]
        learn_layout(type, known);
    return known.layout;
}

/// The type of an empty buffer is not looked at.
[[gnu::always_inline]] inline Bytes bytes_of(int64_t count, MPI_Datatype type) {
    if (count <= 0) return {};
    const Datatype* known = find_datatype(type);
    return known != nullptr ? known->size * static_cast<uint64_t>(count) : Bytes{};
}

/// The bytes that arrived. Where the layout of a status is known, that saves a call into MPI.
template <typename Status>
[[gnu::always_inline]] inline Bytes bytes_in(const Status& status) {
    if constexpr (requires { status.count_hi_and_cancelled; }) {
        return {uint64_t{static_cast<uint32_t>(status.count_hi_and_cancelled) >> 1} << 32 |
                static_cast<uint32_t>(status.count_lo)};
    } else if constexpr (requires { status._ucount; }) {
        return {status._ucount};
    } else {
        MPI_Count count = 0;
        PMPI_Get_elements_x(&status, MPI_BYTE, &count);
        return {static_cast<uint64_t>(count)};
    }
}

/// Gives MPI a status to fill in where the program passed MPI_STATUS_IGNORE.
class WantedStatus {
public:
    explicit WantedStatus(MPI_Status*& argument) {
        if (argument == MPI_STATUS_IGNORE) argument = &own_;
    }
    WantedStatus(const WantedStatus&) = delete;
    WantedStatus& operator=(const WantedStatus&) = delete;

private:
    MPI_Status own_{};
};

}  // namespace commtrail
