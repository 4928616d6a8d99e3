#include "output/otf2/stored_definitions.hpp"

#include <algorithm>
#include <memory>

#include "output/base/error.hpp"
#include "output/base/whole_number.hpp"
#include "output/otf2/check.hpp"
#include "output/otf2/conventions.hpp"
#include "output/otf2/records.hpp"

namespace commtrail::otf2 {
namespace {

using Stored = StoredDefinitions;
using Ref = Stored::Ref;

struct Reading : Stored {
    std::set<Ref> group_refs;

    template <typename Rows>
    void add(std::string_view kind, Rows& rows, typename Rows::key_type ref, typename Rows::mapped_type row) {
        if (!rows.emplace(ref, std::move(row)).second) duplicated.insert(kind);
    }
};

/// The callback that calls `Take{}(reading, fields...)`, with the types of the fields that OTF2 asks for.
template <typename Take, typename... Arguments>
void on(OTF2_ErrorCode (*set)(OTF2_GlobalDefReaderCallbacks*, OTF2_CallbackCode (*)(void*, Arguments...)),
        OTF2_GlobalDefReaderCallbacks* callbacks, Take /*take*/) {
    set(callbacks, [](void* reading, Arguments... arguments) noexcept {
        Take{}(*static_cast<Reading*>(reading), arguments...);
        return OTF2_CALLBACK_SUCCESS;
    });
}

void take_group(Reading& to, Ref ref, OTF2_GroupType type, OTF2_GroupFlag flags, std::span<const uint64_t> members) {
    if (!to.group_refs.insert(ref).second) to.duplicated.insert("group");
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS && to.rank_locations.empty()) {
        to.rank_locations.assign(members.begin(), members.end());
    } else if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF) {
        std::vector<WorldRank> ranks;
        ranks.reserve(members.size());
        for (const uint64_t member : members) ranks.push_back(WorldRank(std::min<uint64_t>(member, INT32_MAX)));
        to.add("group", to.groups, ref,
               {Group(ranks), type == OTF2_GROUP_TYPE_COMM_SELF, (flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0});
    }
}

#define ON(Kind, ...) on(OTF2_GlobalDefReaderCallbacks_Set##Kind##Callback, callbacks, __VA_ARGS__)

void ask_for_processes(OTF2_GlobalDefReaderCallbacks* callbacks) {
    ON(ClockProperties, [](Reading& to, uint64_t rate, uint64_t begin, uint64_t length, uint64_t date) {
        to.timeline = {rate, {begin}, {begin + std::min(length, ~begin)}, date == OTF2_UNDEFINED_TIMESTAMP ? 0 : date};
    });
    ON(SystemTreeNode, [](Reading& to, Ref ref, Ref name, auto...) { to.add("host", to.nodes, ref, name); });
    ON(SystemTreeNodeProperty, [](Reading& to, auto... fields) { to.node_properties.push_back({fields...}); });
    ON(LocationGroup, [](Reading& to, Ref ref, Ref, auto, Ref node, Ref creator) {
        to.add("process", to.location_groups, ref, {node, creator});
    });
    ON(Location, [](Reading& to, OTF2_LocationRef ref, Ref, OTF2_LocationType type, uint64_t events, Ref group) {
        to.add("location", type == OTF2_LOCATION_TYPE_METRIC ? to.metric_locations : to.locations, ref,
               {events, group});
    });
}

void ask_for_code(OTF2_GlobalDefReaderCallbacks* callbacks) {
    ON(String, [](Reading& to, Ref ref, const char* text) { to.add("string", to.strings, ref, text); });
    ON(Attribute, [](Reading& to, Ref ref, Ref name, auto...) { to.add("attribute", to.attributes, ref, name); });
    ON(Parameter, [](Reading& to, Ref ref, Ref name, auto) { to.add("parameter", to.parameters, ref, name); });
    ON(Region, [](Reading& to, Ref ref, Ref name, Ref, Ref, OTF2_RegionRole role, OTF2_Paradigm paradigm, auto...) {
        to.add("region", to.regions, ref, {name, role, paradigm});
    });
    ON(SourceCodeLocation,
       [](Reading& to, Ref ref, auto... fields) { to.add("source line", to.source_lines, ref, {fields...}); });
    ON(CallingContext,
       [](Reading& to, Ref ref, auto... fields) { to.add("calling context", to.contexts, ref, {fields...}); });
    ON(CallingContextProperty, [](Reading& to, auto... fields) { to.context_properties.push_back({fields...}); });
    ON(MetricMember, [](Reading& to, Ref ref, Ref name, auto...) { to.add("metric", to.metric_members, ref, name); });
    ON(MetricClass, [](Reading& to, Ref ref, uint8_t size, const Ref* members, auto...) {
        to.add("metric", to.metric_classes, ref, {members, members + size});
    });
    ON(MetricInstance, [](Reading& to, Ref ref, Ref of, auto...) { to.add("metric", to.metric_instances, ref, of); });
}

void ask_for_communicators(OTF2_GlobalDefReaderCallbacks* callbacks) {
    ON(Group, [](Reading& to, Ref ref, Ref, OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                 uint32_t size, const uint64_t* members) {
        if (paradigm == OTF2_PARADIGM_MPI) take_group(to, ref, type, flags, {members, size});
    });
    ON(Comm, [](Reading& to, Ref ref, Ref name, Ref group, Ref parent, auto) {
        to.add("communicator", to.comms, ref, {name, group, OTF2_UNDEFINED_GROUP, parent});
    });
    ON(InterComm, [](Reading& to, Ref ref, Ref name, Ref group, Ref other, Ref parent, auto) {
        to.add("communicator", to.comms, ref, {name, group, other, parent});
    });
    ON(CartDimension, [](Reading& to, Ref ref, Ref, uint32_t size, OTF2_CartPeriodicity periodic) {
        to.add("dimension", to.dimensions, ref, {size, periodic == OTF2_CART_PERIODIC_TRUE});
    });
    ON(CartTopology, [](Reading& to, Ref ref, Ref, Ref comm, uint8_t size, const Ref* dimensions) {
        to.add("topology", to.topologies, ref, {comm, {dimensions, dimensions + size}});
    });
    ON(RmaWin, [](Reading& to, Ref ref, Ref name, Ref comm, auto) { to.add("window", to.windows, ref, {name, comm}); });
    ON(IoRegularFile, [](Reading& to, Ref ref, Ref name, Ref) { to.add("file", to.files, ref, name); });
    ON(IoHandle, [](Reading& to, Ref ref, Ref, Ref file, auto, auto, Ref comm, Ref) {
        to.add("file handle", to.handles, ref, {file, comm});
    });
}

#undef ON

std::string adopt(char* text) {
    const std::unique_ptr<char, decltype(&free)> owner(text, free);
    return text == nullptr ? "" : text;
}

void read_anchor(OTF2_Reader* reader, const std::filesystem::path& anchor, Stored& to) {
    const std::string action = "read " + anchor.string();
    OTF2_FileSubstrate substrate{};
    OTF2_Compression compression{};
    char* text = nullptr;
    check(OTF2_Reader_GetFileSubstrate(reader, &substrate), action);
    check(OTF2_Reader_GetCompression(reader, &compression), action);
    if (substrate != OTF2_SUBSTRATE_POSIX || compression != OTF2_COMPRESSION_NONE) {
        throw Error("{} is compressed or uses SIONlib; only archives of plain files can be read", anchor.string());
    }
    check(OTF2_Reader_GetChunkSize(reader, &to.event_chunk_bytes, &to.definition_chunk_bytes), action);
    for (const uint64_t size : {to.event_chunk_bytes, to.definition_chunk_bytes}) {
        if (size < OTF2_CHUNK_SIZE_MIN || size > OTF2_CHUNK_SIZE_MAX) throw Error("{} is damaged", anchor.string());
    }
    check(OTF2_Reader_GetCreator(reader, &text), action);
    to.creator = adopt(text);

    const CapturedErrors absent_in_foreign_traces;
    to.is_ours = OTF2_Reader_GetProperty(reader, version_property, &text) == OTF2_SUCCESS;
    if (!to.is_ours) return;
    const std::string version = adopt(text);
    to.version = whole_number<unsigned>(version).value_or(0);
    if (to.version == 0 || to.version > format_version) {
        throw Error("{} has format version {}, and this commtrail reads up to version {}: use a newer one",
                    anchor.string(), version, format_version);
    }
}

/// OTF2 would read on past the end of a file that is cut short.
void require_whole(const std::filesystem::path& path, uint64_t chunk_bytes) {
    RecordFile file(path, RecordFile::Content::definitions, chunk_bytes, OTF2_CHUNK_SIZE_MIN);
    RecordType type{};
    for (Fields fields; file.next(type, fields);) continue;
    if (file.is_cut_short()) file.reject("it is cut short");
}

}  // namespace

StoredDefinitions read_stored_definitions(const std::filesystem::path& anchor) {
    const CapturedErrors captured;
    const std::unique_ptr<OTF2_Reader, decltype(&OTF2_Reader_Close)> reader(OTF2_Reader_Open(anchor.c_str()),
                                                                            OTF2_Reader_Close);
    if (!reader) throw Error("{} is not an OTF2 anchor file, or is damaged", anchor.string());
    Reading reading;
    read_anchor(reader.get(), anchor, reading);

    const auto path = std::filesystem::path(anchor).replace_extension(".def");
    require_whole(path, reading.definition_chunk_bytes);
    const CapturedErrors from_here_on;
    const std::string action = "read " + path.string();
    const std::unique_ptr<OTF2_GlobalDefReaderCallbacks, decltype(&OTF2_GlobalDefReaderCallbacks_Delete)> callbacks(
        check(OTF2_GlobalDefReaderCallbacks_New(), action), OTF2_GlobalDefReaderCallbacks_Delete);
    ask_for_processes(callbacks.get());
    ask_for_code(callbacks.get());
    ask_for_communicators(callbacks.get());
    check(OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()), action);
    OTF2_GlobalDefReader* definitions = check(OTF2_Reader_GetGlobalDefReader(reader.get()), action);
    check(OTF2_Reader_RegisterGlobalDefCallbacks(reader.get(), definitions, callbacks.get(), &reading), action);
    uint64_t count = 0;
    uint64_t expected = 0;
    check(OTF2_Reader_ReadAllGlobalDefinitions(reader.get(), definitions, &count), action);
    check(OTF2_Reader_GetNumberOfGlobalDefinitions(reader.get(), &expected), action);
    if (count < expected) throw Error("{} is damaged: it has {} of {} definitions", path.string(), count, expected);
    if (reading.timeline.ticks_per_second == 0) throw Error("{} is damaged: its clock has no rate", path.string());
    return reading;
}

}  // namespace commtrail::otf2
