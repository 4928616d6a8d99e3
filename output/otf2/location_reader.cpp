#include "output/otf2/location_reader.hpp"

#include <utility>

#include "output/otf2/local_definitions.hpp"
#include "output/otf2/records.hpp"

namespace commtrail::otf2 {
namespace {

using namespace event;

/// The readers of all locations share about 32 MiB.
size_t buffer_bytes(const Catalogue& catalogue) {
    return std::clamp<size_t>((32 << 20) / catalogue.locations.size(), 4 << 10, 64 << 10);
}

/// Zero is a request like any other in OTF2.
RequestId request_of(uint64_t id) { return RequestId{id == 0 ? UINT64_MAX - 1 : id}; }

Rank target_of(uint32_t rank) { return rank == OTF2_UNDEFINED_UINT32 ? Rank::any : static_cast<Rank>(rank); }

uint64_t attribute_value(Fields& fields) {
    switch (fields.byte()) {
        case OTF2_TYPE_UINT8:
        case OTF2_TYPE_INT8: return fields.byte();
        case OTF2_TYPE_UINT16:
        case OTF2_TYPE_INT16: return fields.fixed<uint16_t>();
        case OTF2_TYPE_FLOAT: return fields.fixed<uint32_t>();
        case OTF2_TYPE_DOUBLE: return fields.fixed<uint64_t>();
        default: return fields.number();
    }
}

// Braces evaluate their elements in order, which is the order of a record's fields.
class LocationReader final : public EventReader {
public:
    LocationReader(const Catalogue& catalogue, LocationId location, Flaws& flaws,
                   std::function<void(Process)> on_program)
        : catalogue_(catalogue),
          rank_(catalogue.definitions.locations[location].rank),
          file_(catalogue.file_of(location, ".evt"), RecordFile::Content::events, catalogue.event_chunk_bytes,
                buffer_bytes(catalogue)),
          out_(catalogue.definitions, rank_, flaws, !catalogue.is_ours),
          local_(catalogue.file_of(location, ".def"), catalogue.definition_chunk_bytes),
          flaws_(flaws),
          on_program_(std::move(on_program)) {}

    [[gnu::flatten]] bool read(std::vector<Event>& batch, size_t limit) override {
        out_.start(batch);
        RecordType type{};
        for (Fields fields; !out_.is_full(std::max<size_t>(limit, 1));) {
            if (!file_.next(type, fields)) {
                finish();
                break;
            }
            if (type == RecordType::attributes) {
                take_attributes(fields);
                continue;
            }
            if (file_.time() != std::exchange(time_, file_.time())) out_.advance({local_.global_time(time_)});
            take_call_or_message(type, fields);
            present_ = 0;
        }
        return !batch.empty();
    }

private:
    [[gnu::noinline]] void finish() {
        if (file_.is_cut_short()) {
            flaws_.add_cut_file(file_.path().string());
        } else if (!catalogue_.is_ours && has_posts_ && !has_completions_) {
            out_.note(Flaw::no_completions);
        }
        out_.finish(file_.is_cut_short());
    }

    void take_attributes(Fields& fields) {
        for (uint32_t left = fields.number32(); left > 0; --left) {
            const Attribute name = catalogue_.attributes[local_.global_ref(OTF2_MAPPING_ATTRIBUTE, fields.number32())];
            const uint64_t value = attribute_value(fields);
            if (name == Catalogue::foreign_attribute) continue;
            values_[raw(name)] = value;
            present_ |= 1U << raw(name);
        }
    }
    template <typename Value = uint64_t>
    Value attribute(Attribute name, Value otherwise = {}) const {
        return (present_ >> raw(name) & 1) != 0 ? static_cast<Value>(values_[raw(name)]) : otherwise;
    }

    template <typename Id>
    Id find(const RefMap<Id>& ids, OTF2_MappingType kind, uint64_t ref) const {
        return ids[local_.global_ref(kind, static_cast<uint32_t>(ref))];
    }
    RegionId region(Fields& fields) const { return find(catalogue_.regions, OTF2_MAPPING_REGION, fields.number()); }
    NameId name(Fields& fields) const { return find(catalogue_.names, OTF2_MAPPING_STRING, fields.number()); }
    CommId comm(uint64_t ref) const { return find(catalogue_.comms, OTF2_MAPPING_COMM, ref); }
    WindowId window(Fields& fields) const { return find(catalogue_.windows, OTF2_MAPPING_RMA_WIN, fields.number()); }
    FileId file(Fields& fields) const { return find(catalogue_.files, OTF2_MAPPING_IO_HANDLE, fields.number()); }
    CommId comm_attribute() const { return comm(attribute<uint64_t>(Attribute::comm, OTF2_UNDEFINED_COMM)); }
    Rank peer_attribute() const { return attribute(Attribute::peer, Rank::none); }
    Tag tag_attribute() const { return attribute(Attribute::tag, Tag::none); }

    /// None if `comm` has no such rank.
    Rank peer(CommId comm, uint32_t stored) const {
        if (comm == CommId::none) return Rank::none;
        const Catalogue::Peers& peers = catalogue_.peers[comm];
        if (!peers.are_world_ranks) return stored < peers.count ? static_cast<Rank>(stored) : Rank::none;
        const Group* group = catalogue_.definitions.peers(comm, rank_);
        return group == nullptr ? Rank{0} : group->rank_of(static_cast<WorldRank>(stored));
    }
    Operation operation(uint64_t stored) const {
        if (stored <= raw(Operation::destroy_handle)) return static_cast<Operation>(stored);
        const bool makes =
            stored == OTF2_COLLECTIVE_OP_ALLOCATE || stored == OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE;
        return makes ? Operation::create_handle : Operation::destroy_handle;
    }

    template <typename Body>
    void add_if(bool is_defined, const Body& body) {
        is_defined ? out_.add(body) : out_.note(Flaw::undefined);
    }
    template <typename Body>
    void add_on_comm(const Body& body) {
        add_if(body.comm != CommId::none, body);
    }
    template <typename Body>
    void add_on_window(const Body& body) {
        add_if(body.window != WindowId::none, body);
    }
    template <typename Body>
    void add_named(const Body& body) {
        add_if(body.name != NameId::none, body);
    }
    /// Files that MPI did not open are no flaw.
    template <typename Body>
    void add_on_file(const Body& body) {
        if (body.file != FileId::none) out_.add(body);
    }

    void enter(RegionId region, SiteId site) {
        out_.enter({region, site, attribute(Attribute::polls), {attribute(Attribute::busy)}});
    }
    void leave(RegionId region) { out_.leave({region, attribute<bool>(Attribute::unfinished)}); }

    void take_message(RecordType type, Fields& fields) {
        const uint32_t stored_peer = fields.number32();
        const CommId on = comm(fields.number());
        const Rank other = peer(on, stored_peer);
        const auto tag = static_cast<Tag>(fields.number32());
        const Bytes bytes{fields.number()};
        const bool blocks = type == RecordType::send || type == RecordType::recv;
        const RequestId request = blocks ? RequestId::none : request_of(fields.number());
        if (type == RecordType::send || type == RecordType::isend) {
            const SendMode mode = std::min(attribute<SendMode>(Attribute::send_mode), SendMode::ready);
            add_if(other != Rank::none, Send{on, other, tag, mode, bytes, request});
        } else {
            has_completions_ |= !blocks;
            add_if(other != Rank::none, Receive{on, other, tag, bytes, request});
        }
    }

    void take_collective_end(Fields& fields, bool blocks) {
        CollectiveEnd end{operation(fields.byte()), attribute<bool>(Attribute::neighbourhood),
                          attribute<bool>(Attribute::in_place), comm(fields.number())};
        const uint32_t root = fields.number32();
        end.root = root == OTF2_COLLECTIVE_ROOT_SELF         ? Rank::root_self
                   : root == OTF2_COLLECTIVE_ROOT_THIS_GROUP ? Rank::root_this_group
                                                             : peer(end.comm, root);
        end.sent = {fields.number()};
        end.received = {fields.number()};
        if (!blocks) end.request = request_of(fields.number());
        add_on_comm(end);
    }

    void take_call_or_message(RecordType type, Fields& fields) {
        switch (type) {
            case RecordType::enter: {
                const auto line = attribute<uint64_t>(Attribute::site, OTF2_UNDEFINED_SOURCE_CODE_LOCATION);
                return enter(region(fields), find(catalogue_.source_lines, OTF2_MAPPING_SOURCE_CODE_LOCATION, line));
            }
            case RecordType::leave: return leave(region(fields));
            case RecordType::context_enter: {
                const uint32_t context = local_.global_ref(OTF2_MAPPING_CALLING_CONTEXT, fields.number32());
                return enter(catalogue_.context_regions[context], catalogue_.context_sites[context]);
            }
            case RecordType::context_leave:
                return leave(find(catalogue_.context_regions, OTF2_MAPPING_CALLING_CONTEXT, fields.number()));
            case RecordType::send:
            case RecordType::isend:
            case RecordType::recv:
            case RecordType::irecv: return take_message(type, fields);
            case RecordType::isend_complete: return out_.add(SendComplete{request_of(fields.number())});
            case RecordType::irecv_request:
                has_posts_ = true;
                return out_.add(
                    ReceivePost{request_of(fields.number()), comm_attribute(), peer_attribute(), tag_attribute()});
            case RecordType::collective_begin: return out_.add(CollectiveBegin{});
            case RecordType::collective_end: return take_collective_end(fields, true);
            default: return take_other(type, fields);
        }
    }

    [[gnu::noinline]] void take_other(RecordType type, Fields fields) {
        switch (type) {
            case RecordType::request_cancelled:
                has_completions_ = true;
                return out_.add(RequestCancelled{request_of(fields.number())});
            case RecordType::icollective_request: return out_.add(CollectiveBegin{request_of(fields.number())});
            case RecordType::icollective_complete: return take_collective_end(fields, false);
            case RecordType::comm_create: return add_on_comm(CommCreate{comm(fields.number())});
            case RecordType::comm_destroy: return add_on_comm(CommDestroy{comm(fields.number())});
            case RecordType::measurement: return out_.add(Recording{fields.byte() == OTF2_MEASUREMENT_ON});
            case RecordType::program_begin: return take_program(fields);
            case RecordType::program_end: return out_.add(ProgramEnd{});
            case RecordType::metric: return take_metric(fields);
            case RecordType::parameter_string: fields.number(); return add_named(Mark{name(fields)});
            case RecordType::parameter_int:
            case RecordType::parameter_unsigned: return take_parameter(type, fields);
            default: return type < RecordType::io_create_handle ? take_rma(type, fields) : take_io(type, fields);
        }
    }

    void take_program(Fields& fields) {
        Process process{.program = name(fields), .pid = attribute(Attribute::process_id)};
        for (uint32_t left = fields.number32(); left > 0; --left) process.arguments.push_back(name(fields));
        on_program_(std::move(process));
        out_.add(ProgramBegin{});
    }

    void take_metric(Fields& fields) {
        const auto metric = catalogue_.metrics.find(local_.global_ref(OTF2_MAPPING_METRIC, fields.number32()));
        if (metric == catalogue_.metrics.end() || fields.byte() != metric->second.size())
            return out_.note(Flaw::undefined);
        for (const NameId member : metric->second) {
            const OTF2_Type type = fields.byte();
            const uint64_t bits = fields.number();
            const double value = type == OTF2_TYPE_DOUBLE  ? std::bit_cast<double>(bits)
                                 : type == OTF2_TYPE_INT64 ? static_cast<double>(static_cast<int64_t>(bits))
                                                           : static_cast<double>(bits);
            add_named(Counter{member, value});
        }
    }

    void take_parameter(RecordType type, Fields& fields) {
        const uint32_t ref = local_.global_ref(OTF2_MAPPING_PARAMETER, fields.number32());
        const uint64_t value = fields.number();
        const auto share = [&](Direction direction) {
            out_.add(Share{direction, peer_attribute(), attribute<uint32_t>(Attribute::ranks, 1), {value}});
        };
        const auto awaited = [&](Awaited::Kind kind, Operation operation, RequestId request) {
            out_.add(Awaited{kind, operation, comm_attribute(), peer_attribute(), tag_attribute(), request});
        };
        switch (type == RecordType::parameter_int ? Catalogue::foreign_parameter : catalogue_.parameters[ref]) {
            case Parameter::probe:
                return add_on_comm(Probe{comm_attribute(), peer_attribute(), tag_attribute(), {value}});
            case Parameter::send_share: return share(Direction::send);
            case Parameter::receive_share: return share(Direction::receive);
            case Parameter::awaited_message: return awaited(Awaited::Kind::message, {}, {});
            case Parameter::awaited_collective: return awaited(Awaited::Kind::collective, operation(value), {});
            case Parameter::awaited_request: return awaited(Awaited::Kind::request, {}, RequestId{value});
            default: return add_named(Value{catalogue_.parameter_names[ref], static_cast<int64_t>(value)});
        }
    }

    bool is_inside(std::string_view function) const {
        const RegionId call = out_.innermost();
        return call != RegionId::none && catalogue_.definitions.regions[call].name == function;
    }

    RmaKind atomic_kind(OTF2_RmaAtomicType type) const {
        if (type == OTF2_RMA_ATOMIC_TYPE_ACCUMULATE || type == OTF2_RMA_ATOMIC_TYPE_INCREMENT)
            return RmaKind::accumulate;
        if (type == OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP) return RmaKind::compare_and_swap;
        return is_inside("MPI_Fetch_and_op") ? RmaKind::fetch_and_op : RmaKind::get_accumulate;
    }

    void take_transfer(RecordType type, Fields& fields) {
        RmaTransfer transfer{type == RecordType::rma_get ? RmaKind::get : RmaKind::put, window(fields),
                             target_of(fields.number32())};
        if (type == RecordType::rma_atomic) transfer.kind = atomic_kind(fields.byte());
        if (type != RecordType::rma_get) transfer.sent = {fields.number()};
        if (type != RecordType::rma_put) transfer.received = {fields.number()};
        transfer.id = fields.number();
        add_on_window(transfer);
    }

    void take_rma(RecordType type, Fields& fields) {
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

    void take_io(RecordType type, Fields& fields) {
        switch (type) {
            case RecordType::io_create_handle: {
                FileOpen open{file(fields), std::min(Access{fields.byte()}, Access::read_write)};
                const uint64_t creation = fields.number();
                open.create = (creation & OTF2_IO_CREATION_FLAG_CREATE) != 0;
                open.exclusive = (creation & OTF2_IO_CREATION_FLAG_EXCLUSIVE) != 0;
                open.append = (fields.number() & OTF2_IO_STATUS_FLAG_APPEND) != 0;
                return add_on_file(open);
            }
            case RecordType::io_delete_file: deleted_ = !is_inside("MPI_File_delete"); return;
            case RecordType::io_destroy_handle:
                return add_on_file(FileClose{file(fields), std::exchange(deleted_, false)});
            case RecordType::io_seek: {
                FileSeek seek{.file = file(fields), .requested = static_cast<int64_t>(fields.number())};
                seek.whence = std::min(Whence{fields.byte()}, Whence::end);
                seek.result = fields.number();
                return add_on_file(seek);
            }
            case RecordType::io_begin: {
                const FileId on = file(fields);
                const bool writes = fields.byte() != OTF2_IO_OPERATION_MODE_READ;
                const uint64_t flags = fields.number();
                return add_on_file(IoBegin{on,
                                           writes,
                                           (flags & OTF2_IO_OPERATION_FLAG_COLLECTIVE) != 0,
                                           (flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING) != 0,
                                           {fields.number()},
                                           attribute(Attribute::offset, IoBegin::no_offset),
                                           fields.number()});
            }
            case RecordType::io_complete:
                return add_on_file(IoComplete{file(fields), {fields.number()}, fields.number()});
            default: return;
        }
    }

    const Catalogue& catalogue_;
    WorldRank rank_;
    RecordFile file_;
    RepairedEvents out_;
    uint64_t time_ = 0;     ///< Of the last event, on the location's own clock.
    uint32_t present_ = 0;  ///< A bit for each attribute that the next event has.
    bool has_posts_ = false;
    bool has_completions_ = false;
    bool deleted_ = false;  ///< The file that is being closed has just been deleted.
    std::array<uint64_t, attributes.size()> values_{};
    LocalDefinitions local_;
    Flaws& flaws_;
    std::function<void(Process)> on_program_;
};

}  // namespace

std::unique_ptr<EventReader> read_location(const Catalogue& catalogue, LocationId location, Flaws& flaws,
                                           std::function<void(Process)> on_program) {
    return std::make_unique<LocationReader>(catalogue, location, flaws, std::move(on_program));
}

}  // namespace commtrail::otf2
