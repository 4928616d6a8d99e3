// Turns the records of one location into events.
//
// Events are built with braces, which evaluate their elements in order: the order of a record's fields.
#pragma once

#include <functional>

#include "output/model/unknown_size.hpp"
#include "output/mpi/block_lists.hpp"
#include "output/mpi/function_kind.hpp"
#include "output/otf2/catalogue.hpp"
#include "output/otf2/local_definitions.hpp"
#include "output/otf2/records.hpp"
#include "output/otf2/repair.hpp"
#include "output/stream/trace.hpp"

namespace commtrail::otf2 {

class LocationReader final : public EventReader {
public:
    /// `on_program` gets what the location's ProgramBegin record tells of its process: all but the host.
    LocationReader(const Catalogue& catalogue, LocationId location, Flaws& flaws,
                   std::function<void(Process)> on_program);

    bool read(std::vector<Event>& batch, size_t limit) override;

private:
    void finish();
    void take_attributes(Fields& fields);
    void enter(RegionId region, SiteId site);
    void leave(RegionId region);
    void take_message(RecordType type, Fields& fields);
    void take_collective_end(Fields& fields, bool blocks);
    void take_call_or_message(RecordType type, Fields& fields);
    void take_other(RecordType type, Fields fields);
    void take_program(Fields& fields);
    void take_metric(Fields& fields);
    void take_parameter(RecordType type, Fields& fields);
    void take_text(Parameter parameter, NameId text);
    void take_blocks(Direction direction, Bytes bytes);
    void take_totals(Parameter parameter, uint64_t value);
    void begin_collective(RequestId request);

    FunctionKind current_call() const;

    /// With its window and target from `fields`. The window is none if either is not defined.
    template <typename Body>
    Body aimed(Fields& fields) const;
    RmaKind atomic_kind(OTF2_RmaAtomicType type) const;
    void take_transfer(RecordType type, Fields& fields);
    void take_rma(RecordType type, Fields& fields);
    void take_io(RecordType type, Fields& fields);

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
    SiteId site_attribute() const {
        const auto line = attribute<uint64_t>(Attribute::site, OTF2_UNDEFINED_SOURCE_CODE_LOCATION);
        return find(catalogue_.source_lines, OTF2_MAPPING_SOURCE_CODE_LOCATION, line);
    }
    RegionId region_attribute(Attribute name) const {
        return find(catalogue_.regions, OTF2_MAPPING_REGION, attribute<uint64_t>(name, OTF2_UNDEFINED_REGION));
    }
    CommId comm_attribute() const { return comm(attribute<uint64_t>(Attribute::comm, OTF2_UNDEFINED_COMM)); }
    Bytes unsure_size(Bytes room) const {
        return attribute<bool>(Attribute::truncated) ? truncated_size(room) : unknown_size(room);
    }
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
    static Operation operation(uint64_t stored) {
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

    const Catalogue& catalogue_;
    WorldRank rank_;
    RecordFile file_;
    RepairedEvents out_;
    uint64_t time_ = 0;     ///< Of the last event, on the location's own clock.
    uint64_t present_ = 0;  ///< A bit for each attribute that the next event has.
    bool has_posts_ = false;
    bool has_completions_ = false;
    bool deleted_ = false;  ///< The file that is being closed has just been deleted.
    std::array<uint64_t, attributes.size()> values_{};
    std::set<std::pair<WindowId, Rank>> locks_;
    std::set<RequestId> among_neighbours_;  ///< The open neighbourhood collectives of another tool's trace.
    BlockListReader block_lists_;
    NextBlock next_block_;
    LocalDefinitions local_;
    Flaws& flaws_;
    std::function<void(Process)> on_program_;
};

}  // namespace commtrail::otf2
