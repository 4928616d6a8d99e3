#include "wrappers/handles/datatypes.hpp"

#include <algorithm>
#include <memory>

#include "wrappers/handles/handle_table.hpp"
#include "wrappers/handles/validity.hpp"

namespace commtrail {
namespace {

/// Guards all changes.
std::atomic<bool> busy = false;
uint64_t last_serial = 0;

/// The types whose slot was taken. The table uses its entries again, and a slot cannot be moved.
struct Displaced {
    std::unique_ptr<DatatypeSlot> slot;
};
HandleTable<MPI_Datatype, Displaced> displaced;
std::atomic<size_t> displaced_count = 0;

Displaced* find_displaced(MPI_Datatype type) {
    return displaced_count.load(std::memory_order_acquire) != 0 ? displaced.find(type) : nullptr;
}

DatatypeSlot* find_known(MPI_Datatype type) {
    if (DatatypeSlot* known = datatype_in_slot(type)) return known;
    const Displaced* entry = find_displaced(type);
    return entry != nullptr ? entry->slot.get() : nullptr;
}

/// The caller has the lock.
[[gnu::always_inline]] inline DatatypeSlot& store(MPI_Datatype type, const Datatype& facts) {
    MPI_Count size = 0;
    PMPI_Type_size_x(type, &size);
    const auto fill = [&](DatatypeSlot& slot) -> DatatypeSlot& {
        static_cast<Datatype&>(slot) = facts;
        slot.size = {static_cast<uint64_t>(std::max<MPI_Count>(size, 0))};
        slot.serial = ++last_serial;
        slot.has_layout.store(false, std::memory_order_relaxed);
        slot.key.store(key_of(type), std::memory_order_release);
        return slot;
    };
    // It is known if MPI has freed an earlier type with this handle in a call that was not recorded.
    if (DatatypeSlot* known = find_known(type)) return fill(*known);
    const uint64_t tenant = slot_of(type).key.load(std::memory_order_relaxed);
    if (tenant == DatatypeSlot::vacant || (tenant & DatatypeSlot::freed_bit) != 0) return fill(slot_of(type));
    auto slot = std::make_unique<DatatypeSlot>();
    DatatypeSlot& filled = fill(*slot);
    ++displaced_count;
    displaced.insert(type, {std::move(slot)});
    return filled;
}

}  // namespace

DatatypeSlot* learn_datatype(MPI_Datatype type) {
    if (DatatypeSlot* known = find_known(type)) return known;
    if (!is_valid_datatype(type)) return nullptr;
    const PredefinedType found = predefined_type(type);
    const BriefLock lock(busy);
    DatatypeSlot* known = find_known(type);
    return known != nullptr ? known : &store(type, {{}, found.signature, true, found.arithmetic});
}

void define_datatype(MPI_Datatype type, const Datatype& facts) {
    const BriefLock lock(busy);
    store(type, facts);
}

void commit_datatype(MPI_Datatype type) {
    DatatypeSlot* known = find_datatype(type);
    if (known != nullptr && !known->is_committed) known->is_committed = true;
}

void forget_datatype(MPI_Datatype type) {
    if (DatatypeSlot* known = datatype_in_slot(type)) {
        known->key.store(key_of(type) | DatatypeSlot::freed_bit, std::memory_order_release);
    } else if (Displaced* entry = find_displaced(type)) {
        const BriefLock lock(busy);
        displaced.erase(*entry);
        --displaced_count;
    }
}

bool is_freed_datatype(MPI_Datatype type) {
    return !datatypes_have_aliases && slot_of(type).key == (key_of(type) | DatatypeSlot::freed_bit) &&
           find_displaced(type) == nullptr;
}

void learn_layout(MPI_Datatype type, DatatypeSlot& known) {
    MPI_Count first = 0;
    MPI_Count span = 0;
    MPI_Count bound = 0;
    MPI_Count extent = 0;
    PMPI_Type_get_true_extent_x(type, &first, &span);
    PMPI_Type_get_extent_x(type, &bound, &extent);
    const BriefLock lock(busy);
    if (known.has_layout) return;
    known.layout = {first, span, extent};
    known.has_layout.store(true, std::memory_order_release);
}

}  // namespace commtrail
