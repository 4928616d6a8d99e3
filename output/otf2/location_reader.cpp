#include "output/otf2/location_reader.hpp"

#include <utility>

namespace commtrail::otf2 {
namespace {

using namespace event;

/// The readers of all locations share about 32 MiB.
size_t buffer_bytes(const Catalogue& catalogue) {
    return std::clamp<size_t>((32 << 20) / catalogue.locations.size(), 4 << 10, 64 << 10);
}

/// Zero is a request like any other in OTF2.
RequestId request_of(uint64_t id) { return RequestId{id == 0 ? UINT64_MAX - 1 : id}; }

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

}  // namespace

LocationReader::LocationReader(const Catalogue& catalogue, LocationId location, Flaws& flaws,
                               std::function<void(Process)> on_program)
    : catalogue_(catalogue),
      rank_(catalogue.definitions.locations[location].rank),
      file_(catalogue.file_of(location, ".evt"), RecordFile::Content::events, catalogue.event_chunk_bytes,
            buffer_bytes(catalogue)),
      out_(catalogue.definitions, rank_, flaws, !catalogue.is_ours),
      local_(catalogue.file_of(location, ".def"), catalogue.definition_chunk_bytes),
      flaws_(flaws),
      on_program_(std::move(on_program)) {}

[[gnu::flatten]] bool LocationReader::read(std::vector<Event>& batch, size_t limit) {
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

[[gnu::noinline]] void LocationReader::finish() {
    if (file_.is_cut_short()) {
        flaws_.add_cut_file(file_.path().string());
    } else if (!catalogue_.is_ours && has_posts_ && !has_completions_) {
        out_.note(Flaw::no_completions);
    }
    out_.finish(file_.is_cut_short());
}

void LocationReader::take_attributes(Fields& fields) {
    for (uint32_t left = fields.number32(); left > 0; --left) {
        const Attribute name = catalogue_.attributes[local_.global_ref(OTF2_MAPPING_ATTRIBUTE, fields.number32())];
        const uint64_t value = attribute_value(fields);
        if (name == Catalogue::foreign_attribute) continue;
        values_[raw(name)] = value;
        present_ |= uint64_t{1} << raw(name);
    }
}

void LocationReader::enter(RegionId region, SiteId site) {
    out_.enter({region, site, attribute(Attribute::polls), {attribute(Attribute::busy)}});
}

void LocationReader::leave(RegionId region) { out_.leave({region, attribute<bool>(Attribute::unfinished)}); }

void LocationReader::take_message(RecordType type, Fields& fields) {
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
        const bool is_known = !attribute<bool>(Attribute::unknown_size);
        const Bytes size = is_known ? bytes : unsure_size(bytes);
        add_if(other != Rank::none, Receive{on, other, tag, size, request});
    }
}

void LocationReader::begin_collective(RequestId request) {
    next_block_ = {};
    out_.add(CollectiveBegin{request});
}

void LocationReader::take_collective_end(Fields& fields, bool blocks) {
    CollectiveEnd end{operation(fields.byte()), attribute<bool>(Attribute::neighbourhood),
                      attribute<bool>(Attribute::in_place), comm(fields.number())};
    const uint32_t root = fields.number32();
    end.root = root == OTF2_COLLECTIVE_ROOT_SELF         ? Rank::root_self
               : root == OTF2_COLLECTIVE_ROOT_THIS_GROUP ? Rank::root_this_group
                                                         : peer(end.comm, root);
    end.sent = {fields.number()};
    end.received = {fields.number()};
    if (!blocks) end.request = request_of(fields.number());
    // OTF2 has no operations of their own for neighbours, so in other tools' traces only the function tells.
    if (!catalogue_.is_ours)
        end.neighbourhood =
            blocks ? current_call() == FunctionKind::neighbourhood : among_neighbours_.erase(end.request) > 0;
    add_on_comm(end);
}

void LocationReader::take_call_or_message(RecordType type, Fields& fields) {
    switch (type) {
        case RecordType::enter: return enter(region(fields), site_attribute());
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
        case RecordType::collective_begin: return begin_collective(RequestId::none);
        case RecordType::collective_end: return take_collective_end(fields, true);
        default: return take_other(type, fields);
    }
}

[[gnu::noinline]] void LocationReader::take_other(RecordType type, Fields fields) {
    switch (type) {
        case RecordType::request_cancelled:
            has_completions_ = true;
            return out_.add(RequestCancelled{request_of(fields.number())});
        case RecordType::icollective_request: {
            const RequestId request = request_of(fields.number());
            if (!catalogue_.is_ours && current_call() == FunctionKind::neighbourhood) among_neighbours_.insert(request);
            return begin_collective(request);
        }
        case RecordType::icollective_complete: return take_collective_end(fields, false);
        case RecordType::comm_create: return add_on_comm(CommCreate{comm(fields.number())});
        case RecordType::comm_destroy: return add_on_comm(CommDestroy{comm(fields.number())});
        case RecordType::measurement: return out_.add(Recording{fields.byte() == OTF2_MEASUREMENT_ON});
        case RecordType::program_begin: return take_program(fields);
        case RecordType::program_end: return out_.add(ProgramEnd{});
        case RecordType::metric: return take_metric(fields);
        case RecordType::parameter_string:
        case RecordType::parameter_int:
        case RecordType::parameter_unsigned: return take_parameter(type, fields);
        default: return type < RecordType::io_create_handle ? take_rma(type, fields) : take_io(type, fields);
    }
}

void LocationReader::take_program(Fields& fields) {
    Process process{.program = name(fields), .pid = attribute(Attribute::process_id)};
    for (uint32_t left = fields.number32(); left > 0; --left) process.arguments.push_back(name(fields));
    on_program_(std::move(process));
    out_.add(ProgramBegin{});
}

void LocationReader::take_metric(Fields& fields) {
    const auto metric = catalogue_.metrics.find(local_.global_ref(OTF2_MAPPING_METRIC, fields.number32()));
    if (metric == catalogue_.metrics.end() || fields.byte() != metric->second.size()) return out_.note(Flaw::undefined);
    for (const NameId member : metric->second) {
        const OTF2_Type type = fields.byte();
        const uint64_t bits = fields.number();
        const double value = type == OTF2_TYPE_DOUBLE  ? std::bit_cast<double>(bits)
                             : type == OTF2_TYPE_INT64 ? static_cast<double>(static_cast<int64_t>(bits))
                                                       : static_cast<double>(bits);
        add_named(Counter{member, value});
    }
}

FunctionKind LocationReader::current_call() const {
    const RegionId call = out_.innermost();
    return call == RegionId::none ? FunctionKind::user : catalogue_.kinds[call];
}

}  // namespace commtrail::otf2
