// The part of LocationReader that reads one-sided communication.
#include "output/otf2/location_reader.hpp"

namespace commtrail::otf2 {

using namespace event;

template <typename Body>
Body LocationReader::aimed(Fields& fields) const {
    Body body{.window = window(fields)};
    const uint32_t stored = fields.number32();
    if (body.window == WindowId::none) return body;
    body.target =
        stored == OTF2_UNDEFINED_UINT32 ? Rank::any : peer(catalogue_.definitions.windows[body.window].comm, stored);
    if (body.target == Rank::none) body.window = WindowId::none;
    return body;
}

RmaKind LocationReader::atomic_kind(OTF2_RmaAtomicType type) const {
    if (type == OTF2_RMA_ATOMIC_TYPE_ACCUMULATE || type == OTF2_RMA_ATOMIC_TYPE_INCREMENT) return RmaKind::accumulate;
    if (type == OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP) return RmaKind::compare_and_swap;
    return current_call() == FunctionKind::fetch_and_op ? RmaKind::fetch_and_op : RmaKind::get_accumulate;
}

void LocationReader::take_transfer(RecordType type, Fields& fields) {
    auto transfer = aimed<RmaTransfer>(fields);
    if (type == RecordType::rma_get) transfer.kind = RmaKind::get;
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
        case RecordType::rma_request_lock:
        case RecordType::rma_acquire_lock: {
            auto lock = aimed<RmaLock>(fields);
            fields.number();
            lock.exclusive = fields.byte() == OTF2_LOCK_EXCLUSIVE;
            // A tool may record the request, the moment at which it is granted, or both.
            if (locks_.emplace(lock.window, lock.target).second || type == RecordType::rma_request_lock)
                add_on_window(lock);
            return;
        }
        case RecordType::rma_release_lock: {
            const auto unlock = aimed<RmaUnlock>(fields);
            locks_.erase({unlock.window, unlock.target});
            return add_on_window(unlock);
        }
        case RecordType::rma_sync: return add_on_window(aimed<RmaSync>(fields));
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
