// The part of LocationReader that reads one-sided communication.
#include "output/otf2/location_reader.hpp"

namespace commtrail::otf2 {
namespace {

using namespace event;

Rank target_of(uint32_t rank) { return rank == OTF2_UNDEFINED_UINT32 ? Rank::any : static_cast<Rank>(rank); }

}  // namespace

RmaKind LocationReader::atomic_kind(OTF2_RmaAtomicType type) const {
    if (type == OTF2_RMA_ATOMIC_TYPE_ACCUMULATE || type == OTF2_RMA_ATOMIC_TYPE_INCREMENT) return RmaKind::accumulate;
    if (type == OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP) return RmaKind::compare_and_swap;
    return is_inside("MPI_Fetch_and_op") ? RmaKind::fetch_and_op : RmaKind::get_accumulate;
}

void LocationReader::take_transfer(RecordType type, Fields& fields) {
    RmaTransfer transfer{type == RecordType::rma_get ? RmaKind::get : RmaKind::put, window(fields),
                         target_of(fields.number32())};
    if (type == RecordType::rma_atomic) transfer.kind = atomic_kind(fields.byte());
    if (type != RecordType::rma_get) transfer.sent = {fields.number()};
    if (type != RecordType::rma_put) transfer.received = {fields.number()};
    transfer.id = fields.number();
    add_on_window(transfer);
}

void LocationReader::take_rma(RecordType type, Fields& fields) {
    switch (type) {
        case RecordType::win_create:
            return add_on_window(WindowCreate{window(fields), {attribute(Attribute::window_bytes)}});
        case RecordType::win_destroy: return add_on_window(WindowDestroy{window(fields)});
        case RecordType::rma_collective_begin: return out_.add(RmaCollectiveBegin{});
        case RecordType::rma_collective_end: {
            const Operation kind = operation(fields.byte());
            fields.number();
            return add_on_window(RmaCollectiveEnd{window(fields), kind});
        }
        case RecordType::rma_group_sync: {
            const bool closes = (fields.number() & OTF2_RMA_SYNC_LEVEL_MEMORY) != 0;
            const RmaGroupSync sync{window(fields), find(catalogue_.groups, OTF2_MAPPING_GROUP, fields.number()),
                                    closes};
            return add_if(sync.window != WindowId::none && sync.group != GroupId::none, sync);
        }
        case RecordType::rma_request_lock: {
            RmaLock lock{window(fields), target_of(fields.number32())};
            fields.number();
            lock.exclusive = fields.byte() == OTF2_LOCK_EXCLUSIVE;
            return add_on_window(lock);
        }
        case RecordType::rma_release_lock:
            return add_on_window(RmaUnlock{window(fields), target_of(fields.number32())});
        case RecordType::rma_sync: return add_on_window(RmaSync{window(fields), target_of(fields.number32())});
        case RecordType::rma_put:
        case RecordType::rma_get:
        case RecordType::rma_atomic: return take_transfer(type, fields);
        case RecordType::rma_complete_blocking:
        case RecordType::rma_complete_nonblocking:
            return add_on_window(RmaComplete{window(fields), RmaStage::local, fields.number()});
        case RecordType::rma_complete_remote:
            return add_on_window(RmaComplete{window(fields), RmaStage::remote, fields.number()});
        default: return;
    }
}

}  // namespace commtrail::otf2
