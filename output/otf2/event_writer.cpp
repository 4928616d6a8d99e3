#include "output/otf2/event_writer.hpp"

#include "output/model/unknown_size.hpp"
#include "output/mpi/block_lists.hpp"
#include "output/otf2/check.hpp"
#include "output/stream/calls.hpp"

namespace commtrail::otf2 {
namespace {

using namespace event;

uint32_t rank_number(Rank rank) { return raw(rank) < 0 ? OTF2_UNDEFINED_UINT32 : static_cast<uint32_t>(raw(rank)); }

uint32_t root_number(Rank root) {
    if (root == Rank::root_self) return OTF2_COLLECTIVE_ROOT_SELF;
    return root == Rank::root_this_group ? OTF2_COLLECTIVE_ROOT_THIS_GROUP : rank_number(root);
}

uint32_t tag_number(Tag tag) { return static_cast<uint32_t>(raw(tag)); }

OTF2_RmaSyncLevel sync_level(bool memory) {
    return OTF2_RMA_SYNC_LEVEL_PROCESS | (memory ? OTF2_RMA_SYNC_LEVEL_MEMORY : OTF2_RMA_SYNC_LEVEL_NONE);
}

}  // namespace

class EventWriter::Records {
public:
    Records(OTF2_EvtWriter* stream, const Numbering& numbering, const Process& process, std::string_view action)
        : stream_(stream), numbering_(numbering), process_(process), action_(action) {}

    void write(std::span<const Event> events) {
        const Event* next = events.data();
        const Event* const end = next + events.size();
        if (!blocks_.empty()) next = gather_blocks(next, end);
        while (next != end) {
            time_ = next->time.value;
            if (std::holds_alternative<BlockSizes>(next->body)) {
                next = gather_blocks(next, end);
            } else {
                write_one_of(next++->body, std::make_index_sequence<std::variant_size_v<Event::Body>>());
            }
        }
    }

private:
    /// Predicted branches to inlined code beat the table of functions that a visit goes through.
    template <size_t... kinds>
    [[gnu::always_inline]] bool write_one_of(const Event::Body& body, std::index_sequence<kinds...>) {
        return ((body.index() == kinds && (write(*std::get_if<kinds>(&body)), true)) || ...);
    }

    /// A list of blocks is written when it is whole. At least a Leave follows it, though that may be in the next batch.
    const Event* gather_blocks(const Event* next, const Event* end) {
        for (; next != end && std::holds_alternative<BlockSizes>(next->body); ++next)
            blocks_.push_back(*std::get_if<BlockSizes>(&next->body));
        if (next == end) return next;
        block_lists_.write(blocks_, raw(call_.site) + raw(call_.region), 0,
                           [this](const auto& record) { write(record); });
        blocks_.clear();
        return next;
    }

    /// Writes one record, with the attributes that have been added since the last.
    template <typename... Parameters, typename... Arguments>
    void put(OTF2_ErrorCode (*record)(OTF2_EvtWriter*, OTF2_AttributeList*, OTF2_TimeStamp, Parameters...),
             Arguments... arguments) {
        check(record(stream_, std::exchange(added_, nullptr), time_, static_cast<Parameters>(arguments)...), action_);
    }

    void add(Attribute attribute, OTF2_AttributeValue value) {
        added_ = attributes_.get();
        check(OTF2_AttributeList_AddAttribute(added_, raw(attribute), attributes[raw(attribute)].type, value), action_);
    }
    void add_flag(Attribute attribute, bool set) {
        if (set) add(attribute, {.uint8 = 1});
    }
    void add_envelope(CommId comm, Rank peer, Tag tag) {
        if (comm == CommId::none) return;
        add(Attribute::comm, {.commRef = raw(comm)});
        add(Attribute::peer, {.int32 = raw(peer)});
        add(Attribute::tag, {.int32 = raw(tag)});
    }
    void add_number(Attribute attribute, uint64_t value) {
        if (value != 0)
            add(attribute, {.uint64 = value});  // On a little-endian machine, this sets the narrower members too.
    }
    void put_parameter(Parameter parameter, uint64_t value) {
        put(OTF2_EvtWriter_ParameterUnsignedInt, raw(parameter), value);
    }

    /// One more than the frames of `site` that the previous call did not have. A caller has a lower id than its callee.
    uint32_t unwind_distance(SiteId site) {
        uint32_t distance = 2;  // The called function is a new frame too.
        for (SiteId earlier = std::exchange(previous_site_, site); site != SiteId::none && site != earlier;) {
            if (earlier != SiteId::none && earlier > site) {
                earlier = numbering_.callers[earlier];
            } else {
                // Where two frames have one caller, the function is the same and has only moved on.
                if (earlier != SiteId::none && numbering_.callers[earlier] == numbering_.callers[site]) break;
                site = numbering_.callers[site];
                ++distance;
            }
        }
        return distance;
    }

    [[gnu::always_inline]] void write(const Enter& e) {
        call_ = {e.region, e.site};
        if (e.site != SiteId::none) add(Attribute::site, {.sourceCodeLocationRef = raw(e.site)});
        if (e.polls != 0) [[unlikely]] {
            add(Attribute::polls, {.uint64 = e.polls});
            add(Attribute::busy, {.uint64 = e.busy.value});
        }
        if (!numbering_.has_call_paths) return put(OTF2_EvtWriter_Enter, raw(e.region));
        open_calls_.emplace_back(numbering_.context(e.region, e.site), e.site);
        put(OTF2_EvtWriter_CallingContextEnter, open_calls_.back().first, unwind_distance(e.site));
    }
    [[gnu::always_inline]] void write(const Leave& e) {
        add_flag(Attribute::unfinished, e.unfinished);
        if (open_calls_.empty()) return put(OTF2_EvtWriter_Leave, raw(e.region));
        put(OTF2_EvtWriter_CallingContextLeave, open_calls_.back().first);
        previous_site_ = open_calls_.back().second;
        open_calls_.pop_back();
    }
    void write(const ProgramBegin&) {
        std::vector<OTF2_StringRef> arguments;
        for (const NameId argument : process_.arguments) arguments.push_back(Numbering::string(argument));
        add(Attribute::process_id, {.uint64 = process_.pid});
        put(OTF2_EvtWriter_ProgramBegin, Numbering::string(process_.program), arguments.size(), arguments.data());
    }
    void write(const ProgramEnd&) { put(OTF2_EvtWriter_ProgramEnd, OTF2_UNDEFINED_INT64); }
    void write(const Recording& e) {
        put(OTF2_EvtWriter_MeasurementOnOff, e.on ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
    }

    void write(const Send& e) {
        if (e.request == RequestId::none) {
            return put(OTF2_EvtWriter_MpiSend, rank_number(e.to), raw(e.comm), tag_number(e.tag), e.bytes.value);
        }
        if (e.mode != SendMode::standard) add(Attribute::send_mode, {.uint8 = raw(e.mode)});
        put(OTF2_EvtWriter_MpiIsend, rank_number(e.to), raw(e.comm), tag_number(e.tag), e.bytes.value, raw(e.request));
    }
    void write(const SendComplete& e) { put(OTF2_EvtWriter_MpiIsendComplete, raw(e.request)); }
    void write(const ReceivePost& e) {
        add_envelope(e.comm, e.from, e.tag);
        put(OTF2_EvtWriter_MpiIrecvRequest, raw(e.request));
    }
    [[gnu::noinline]] void write_unknown(Receive e) {
        add_flag(Attribute::unknown_size, true);
        add_flag(Attribute::truncated, is_truncated(e.bytes));
        e.bytes = size_or_room(e.bytes);
        if (e.from != Rank::any && e.tag != Tag::any) return write(e);
        add_envelope(e.comm, e.from, e.tag);
        add(Attribute::received, {.uint64 = e.bytes.value});
        put_parameter(Parameter::wildcard_receive, raw(e.request));
    }
    void write(const Receive& e) {
        if (is_unknown(e.bytes)) [[unlikely]]
            return write_unknown(e);
        if (e.request == RequestId::none) {
            return put(OTF2_EvtWriter_MpiRecv, rank_number(e.from), raw(e.comm), tag_number(e.tag), e.bytes.value);
        }
        put(OTF2_EvtWriter_MpiIrecv, rank_number(e.from), raw(e.comm), tag_number(e.tag), e.bytes.value,
            raw(e.request));
    }
    void write(const RequestCancelled& e) { put(OTF2_EvtWriter_MpiRequestCancelled, raw(e.request)); }
    void write(const Probe& e) {
        add_envelope(e.comm, e.from, e.tag);
        put_parameter(Parameter::probe, e.bytes.value);
    }
    void write(const Awaited& e) {
        add_envelope(e.comm, e.peer, e.tag);
        add_flag(Attribute::neighbourhood, e.neighbourhood);
        add_flag(Attribute::in_place, e.in_place);
        add_number(Attribute::sent, e.sent.value);
        add_number(Attribute::received, e.received.value);
        switch (e.kind) {
            case Awaited::Kind::message: return put_parameter(Parameter::awaited_message, 0);
            case Awaited::Kind::collective: return put_parameter(Parameter::awaited_collective, raw(e.operation));
            case Awaited::Kind::request: return put_parameter(Parameter::awaited_request, raw(e.request));
        }
    }

    void write(const Argument& e) {
        add_number(Attribute::value, static_cast<uint64_t>(e.value));
        add_number(Attribute::detail, static_cast<uint64_t>(e.detail));
        put(OTF2_EvtWriter_ParameterString, raw(Parameter::first_argument) + raw(e.kind), Numbering::string(e.text));
    }

    void write(const CollectiveBegin& e) {
        next_block_ = {};
        if (e.request == RequestId::none) return put(OTF2_EvtWriter_MpiCollectiveBegin);
        put(OTF2_EvtWriter_NonBlockingCollectiveRequest, raw(e.request));
    }
    void write(const CollectiveEnd& e) {
        add_flag(Attribute::neighbourhood, e.neighbourhood);
        add_flag(Attribute::in_place, e.in_place);
        const auto put_end = [&](auto record, auto... request) {
            put(record, raw(e.operation), raw(e.comm), root_number(e.root), e.sent.value, e.received.value, request...);
        };
        if (e.request == RequestId::none) return put_end(OTF2_EvtWriter_MpiCollectiveEnd);
        put_end(OTF2_EvtWriter_NonBlockingCollectiveComplete, raw(e.request));
    }
    void write(const BlockSizes& e) {
        if (e.first != next_block_.first(e.direction)) add(Attribute::peer, {.int32 = raw(e.first)});
        next_block_.pass(e);
        if (e.ranks != 1) add(Attribute::ranks, {.uint32 = e.ranks});
        put_parameter(e.direction == Direction::send ? Parameter::send_share : Parameter::receive_share, e.bytes.value);
    }
    void write(const BlockRepeat& e) {
        add_number(Attribute::list, e.list);
        add_number(Attribute::length, e.length);
        add_number(Attribute::first, e.first);
        put_parameter(Parameter::repeated_blocks, e.count);
    }
    void write(const CommCreate& e) { put(OTF2_EvtWriter_CommCreate, raw(e.comm)); }
    void write(const CommDestroy& e) { put(OTF2_EvtWriter_CommDestroy, raw(e.comm)); }

    void write(const WindowCreate& e) {
        add(Attribute::window_bytes, {.uint64 = e.bytes.value});
        put(OTF2_EvtWriter_RmaWinCreate, raw(e.window));
    }
    void write(const WindowDestroy& e) { put(OTF2_EvtWriter_RmaWinDestroy, raw(e.window)); }
    void write(const RmaCollectiveBegin&) { put(OTF2_EvtWriter_RmaCollectiveBegin); }
    void write(const RmaCollectiveEnd& e) {
        put(OTF2_EvtWriter_RmaCollectiveEnd, raw(e.operation), sync_level(e.operation == Operation::barrier),
            raw(e.window), OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    }
    void write(const RmaTransfer& e) {
        const uint32_t target = rank_number(e.target);
        if (e.kind == RmaKind::put) return put(OTF2_EvtWriter_RmaPut, raw(e.window), target, e.sent.value, e.id);
        if (e.kind == RmaKind::get) return put(OTF2_EvtWriter_RmaGet, raw(e.window), target, e.received.value, e.id);
        put(OTF2_EvtWriter_RmaAtomic, raw(e.window), target, atomic_types[raw(e.kind)], e.sent.value, e.received.value,
            e.id);
    }
    void write(const RmaComplete& e) {
        const bool local = e.stage == RmaStage::local;
        put(local ? OTF2_EvtWriter_RmaOpCompleteNonBlocking : OTF2_EvtWriter_RmaOpCompleteRemote, raw(e.window), e.id);
    }
    void write(const RmaLock& e) {
        const OTF2_LockType type = e.exclusive ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED;
        put(OTF2_EvtWriter_RmaRequestLock, raw(e.window), rank_number(e.target), 0, type);
    }
    void write(const RmaUnlock& e) { put(OTF2_EvtWriter_RmaReleaseLock, raw(e.window), rank_number(e.target), 0); }
    void write(const RmaSync& e) {
        put(OTF2_EvtWriter_RmaSync, raw(e.window), rank_number(e.target), OTF2_RMA_SYNC_TYPE_MEMORY);
    }
    void write(const RmaGroupSync& e) {
        put(OTF2_EvtWriter_RmaGroupSync, sync_level(e.closes), raw(e.window), Numbering::group(e.group));
    }

    void write(const FileOpen& e) {
        const unsigned creation =
            (e.create ? OTF2_IO_CREATION_FLAG_CREATE : 0) | (e.exclusive ? OTF2_IO_CREATION_FLAG_EXCLUSIVE : 0);
        put(OTF2_EvtWriter_IoCreateHandle, raw(e.file), raw(e.access), creation,
            e.append ? OTF2_IO_STATUS_FLAG_APPEND : 0);
    }
    void write(const FileClose& e) {
        if (e.deleted) put(OTF2_EvtWriter_IoDeleteFile, Numbering::mpi_io, raw(e.file));
        put(OTF2_EvtWriter_IoDestroyHandle, raw(e.file));
    }
    void write(const FileSeek& e) { put(OTF2_EvtWriter_IoSeek, raw(e.file), e.requested, raw(e.whence), e.result); }
    void write(const IoBegin& e) {
        if (e.offset != IoBegin::no_offset) add(Attribute::offset, {.uint64 = e.offset});
        const unsigned flags = (e.collective ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : 0) |
                               (e.nonblocking ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : 0);
        const OTF2_IoOperationMode mode = e.write ? OTF2_IO_OPERATION_MODE_WRITE : OTF2_IO_OPERATION_MODE_READ;
        put(OTF2_EvtWriter_IoOperationBegin, raw(e.file), mode, flags, e.bytes.value, e.id);
        if (e.nonblocking) put(OTF2_EvtWriter_IoOperationIssued, raw(e.file), e.id);
    }
    void write(const IoComplete& e) { put(OTF2_EvtWriter_IoOperationComplete, raw(e.file), e.bytes.value, e.id); }

    void write(const Counter& e) {
        const OTF2_Type type = OTF2_TYPE_DOUBLE;
        const OTF2_MetricValue value{.floating_point = e.value};
        put(OTF2_EvtWriter_Metric, numbering_.metric(e.name), 1, &type, &value);
    }
    void write(const Value& e) { put(OTF2_EvtWriter_ParameterInt, numbering_.parameter(e.name), e.value); }
    void write(const Mark& e) { put(OTF2_EvtWriter_ParameterString, raw(Parameter::mark), Numbering::string(e.name)); }

    void write(const CallTotals& e) {
        if (e.region != RegionId::none) add(Attribute::region, {.regionRef = raw(e.region)});
        if (e.site != SiteId::none) add(Attribute::site, {.sourceCodeLocationRef = raw(e.site)});
        if (e.enclosing != RegionId::none) add(Attribute::enclosing, {.regionRef = raw(e.enclosing)});
        add_flag(Attribute::dropped, e.dropped);
        add_number(Attribute::busy, e.time.value);
        add_number(Attribute::longest, e.longest.value);
        put_parameter(Parameter::call_totals, e.calls);
    }
    void write(const Total& e) {
        add_number(Attribute::measure, raw(e.measure));
        put_parameter(Parameter::total, e.amount);
    }
    void write(const Dropped& e) {
        add_number(Attribute::run, e.run.value);
        put_parameter(Parameter::dropped, e.length.value);
    }
    void write(const PeerTotals& e) {
        add(Attribute::comm, {.commRef = raw(e.comm)});
        add(Attribute::peer, {.int32 = raw(e.to)});
        add_flag(Attribute::one_sided, e.one_sided);
        add_number(Attribute::sent, e.bytes.value);
        put_parameter(Parameter::peer_totals, e.messages);
    }
    void write(const SizeTotals& e) {
        add_number(Attribute::sent, e.bytes.value);
        put_parameter(Parameter::size_totals, e.messages);
    }

    OTF2_EvtWriter* stream_;
    const Numbering& numbering_;
    const Process& process_;
    std::string_view action_;
    OTF2_TimeStamp time_ = 0;
    std::unique_ptr<OTF2_AttributeList, OTF2_ErrorCode (*)(OTF2_AttributeList*)> attributes_{OTF2_AttributeList_New(),
                                                                                             OTF2_AttributeList_Delete};
    OTF2_AttributeList* added_ = nullptr;
    std::vector<std::pair<OTF2_CallingContextRef, SiteId>> open_calls_;
    SiteId previous_site_ = SiteId::none;
    CallAtSite call_;  ///< The last that was entered.
    std::vector<BlockSizes> blocks_;
    BlockListWriter block_lists_;
    NextBlock next_block_;
};

EventWriter::EventWriter(OTF2_EvtWriter* stream, const Numbering& numbering, const Process& process,
                         std::string_view action)
    : records_(std::make_unique<Records>(stream, numbering, process, action)) {}

EventWriter::~EventWriter() = default;

void EventWriter::write(std::span<const Event> events) { records_->write(events); }

}  // namespace commtrail::otf2
