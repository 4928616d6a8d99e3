// The events that an archive stores as parameters.
#include "output/otf2/location_reader.hpp"

namespace commtrail::otf2 {

using namespace event;

void LocationReader::take_text(Parameter parameter, NameId text) {
    if (!is_argument(parameter)) return add_named(Mark{text});
    out_.add(Argument{static_cast<ArgumentKind>(raw(parameter) - raw(Parameter::first_argument)),
                      catalogue_.definitions.name(text).empty() ? NameId::none : text,
                      attribute<int64_t>(Attribute::value), attribute<int64_t>(Attribute::detail)});
}

void LocationReader::take_blocks(Direction direction, Bytes bytes) {
    const BlockSizes run{direction, attribute(Attribute::peer, next_block_.first(direction)),
                         attribute<uint32_t>(Attribute::ranks, 1), bytes};
    next_block_.pass(run);
    block_lists_.add(run);
    out_.add(run);
}

void LocationReader::take_totals(Parameter parameter, uint64_t value) {
    const Bytes bytes{attribute(Attribute::sent)};
    switch (parameter) {
        case Parameter::call_totals:
            return out_.add(CallTotals{region_attribute(Attribute::region),
                                       site_attribute(),
                                       region_attribute(Attribute::enclosing),
                                       attribute<bool>(Attribute::dropped),
                                       value,
                                       {attribute(Attribute::busy)},
                                       {attribute(Attribute::longest)}});
        case Parameter::total: return out_.add(Total{attribute<Measure>(Attribute::measure), value});
        case Parameter::dropped: return out_.add(Dropped{{value}, {attribute(Attribute::run)}});
        case Parameter::peer_totals: {
            const Rank to = peer(comm_attribute(), attribute<uint32_t>(Attribute::peer));
            return add_if(to != Rank::none,
                          PeerTotals{comm_attribute(), to, attribute<bool>(Attribute::one_sided), value, bytes});
        }
        default: return out_.add(SizeTotals{value, bytes});
    }
}

void LocationReader::take_parameter(RecordType type, Fields& fields) {
    const uint32_t ref = local_.global_ref(OTF2_MAPPING_PARAMETER, fields.number32());
    const Parameter parameter = catalogue_.parameters[ref];
    const bool is_string = type == RecordType::parameter_string;
    // Version 1 stores a number as an attribute of an empty string.

    if (is_string && (is_argument(parameter) || (present_ >> raw(Attribute::value) & 1) == 0))
        return take_text(parameter, name(fields));
    const uint64_t value = is_string ? attribute(Attribute::value) : fields.number();
    const auto awaited = [&](Awaited::Kind kind, Operation operation, RequestId request) {
        out_.add(Awaited{kind,
                         operation,
                         attribute<bool>(Attribute::neighbourhood),
                         attribute<bool>(Attribute::in_place),
                         comm_attribute(),
                         peer_attribute(),
                         tag_attribute(),
                         request,
                         {attribute(Attribute::sent)},
                         {attribute(Attribute::received)}});
    };
    switch (parameter) {
        case Parameter::probe: return add_on_comm(Probe{comm_attribute(), peer_attribute(), tag_attribute(), {value}});
        case Parameter::wildcard_receive: {
            const Bytes size = unsure_size({attribute(Attribute::received)});
            return add_on_comm(Receive{comm_attribute(), peer_attribute(), tag_attribute(), size, RequestId{value}});
        }
        case Parameter::send_share: return take_blocks(Direction::send, {value});
        case Parameter::receive_share: return take_blocks(Direction::receive, {value});
        case Parameter::repeated_blocks: {
            const BlockRepeat repeat{attribute<uint8_t>(Attribute::list), attribute<uint32_t>(Attribute::length),
                                     attribute<uint32_t>(Attribute::first), static_cast<uint32_t>(value)};
            const std::span runs = block_lists_.expand(repeat);
            if (runs.size() != value) out_.note(Flaw::undefined);
            for (const BlockSizes& run : runs) out_.add(run);
            return;
        }
        case Parameter::call_totals:
        case Parameter::total:
        case Parameter::dropped:
        case Parameter::peer_totals:
        case Parameter::size_totals: return take_totals(parameter, value);
        case Parameter::awaited_message: return awaited(Awaited::Kind::message, {}, {});
        case Parameter::awaited_collective: return awaited(Awaited::Kind::collective, operation(value), {});
        case Parameter::awaited_request: return awaited(Awaited::Kind::request, {}, RequestId{value});
        default: return add_named(Value{catalogue_.parameter_names[ref], static_cast<int64_t>(value)});
    }
}

}  // namespace commtrail::otf2
