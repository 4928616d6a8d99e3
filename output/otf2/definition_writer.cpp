#include "output/otf2/definition_writer.hpp"

#include <fmt/format.h>

#include <numeric>

#include "output/otf2/check.hpp"

namespace commtrail::otf2 {
namespace {

constexpr OTF2_SystemTreeNodeRef machine = 0;
/// A string must fit a chunk.
constexpr size_t longest_string = 64 << 10;

class DefinitionWriter {
public:
    DefinitionWriter(OTF2_GlobalDefWriter* writer, const Definitions& all, const Numbering& numbering,
                     std::string_view action)
        : writer_(writer), all_(all), numbering_(numbering), action_(action) {}

    void write() {
        const Timeline& time = all_.timeline;
        put(OTF2_GlobalDefWriter_WriteClockProperties, time.ticks_per_second, time.begin.value,
            (time.end - time.begin).value, time.date_ns != 0 ? time.date_ns : OTF2_UNDEFINED_TIMESTAMP);
        text("");
        for (const std::string& name : all_.names) new_string(name);
        write_paradigms();
        write_locations();
        write_regions();
        write_programs();
        write_groups();
        write_comms();
        write_annotations();
        write_sites();
        write_topologies();
        write_files();
        write_properties();
    }

private:
    template <typename... Parameters>
    void put(OTF2_ErrorCode (*record)(OTF2_GlobalDefWriter*, Parameters...), auto... arguments) {
        check(record(writer_, static_cast<Parameters>(arguments)...), action_);
    }

    OTF2_StringRef new_string(std::string_view string) {
        put(OTF2_GlobalDefWriter_WriteString, strings_, std::string(string.substr(0, longest_string)).c_str());
        return strings_++;
    }

    /// A string is defined just before its first use.
    OTF2_StringRef text(std::string_view string) {
        const auto found = known_strings_.find(string);
        return found != known_strings_.end() ? found->second : known_strings_[std::string(string)] = new_string(string);
    }

    void write_paradigms() {
        put(OTF2_GlobalDefWriter_WriteParadigm, OTF2_PARADIGM_MPI, text("MPI"), OTF2_PARADIGM_CLASS_PROCESS);
        for (const auto& [property, pattern] : {std::pair(OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, "Comm ${id}"),
                                                std::pair(OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE, "Win ${id}")}) {
            put(OTF2_GlobalDefWriter_WriteParadigmProperty, OTF2_PARADIGM_MPI, property, OTF2_TYPE_STRING,
                OTF2_AttributeValue{.stringRef = text(pattern)});
        }
        put(OTF2_GlobalDefWriter_WriteIoParadigm, Numbering::mpi_io, text("MPI-IO"), text("MPI I/O"),
            OTF2_IO_PARADIGM_CLASS_PARALLEL, OTF2_IO_PARADIGM_FLAG_NONE, 0, nullptr, nullptr, nullptr);
    }

    void write_locations() {
        put(OTF2_GlobalDefWriter_WriteSystemTreeNode, machine, text("Linux"), text("machine"),
            OTF2_UNDEFINED_SYSTEM_TREE_NODE);
        put(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, machine, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
        write_property("platform", "Linux");
        std::map<NameId, OTF2_SystemTreeNodeRef> nodes;
        for (const Process& process : all_.processes) {
            const auto [node, is_new] = nodes.try_emplace(process.host, nodes.size() + 1);
            if (!is_new) continue;
            const OTF2_StringRef name =
                process.host == NameId::none ? text("unknown") : Numbering::string(process.host);
            put(OTF2_GlobalDefWriter_WriteSystemTreeNode, node->second, name, text("node"), machine);
            put(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain, node->second, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
        }
        all_.processes.for_each([&](WorldRank rank, const Process& process) {
            put(OTF2_GlobalDefWriter_WriteLocationGroup, raw(rank), new_string(fmt::format("MPI Rank {}", raw(rank))),
                OTF2_LOCATION_GROUP_TYPE_PROCESS, nodes[process.host], OTF2_UNDEFINED_LOCATION_GROUP);
        });
        for (const Location& location : all_.locations) {
            const std::string name =
                location.thread == 0 ? "Master thread" : fmt::format("Pthread thread {}", location.thread);
            put(OTF2_GlobalDefWriter_WriteLocation, Numbering::location(location), text(name),
                OTF2_LOCATION_TYPE_CPU_THREAD, location.events, raw(location.rank));
        }
        for (const auto& [rank, count] : all_.samples) {
            put(OTF2_GlobalDefWriter_WriteLocation, Numbering::samples(rank), text("Samples"),
                OTF2_LOCATION_TYPE_METRIC, count, raw(rank));
        }
    }

    OTF2_RegionRef write_region(std::string_view name, OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                std::string_view file) {
        put(OTF2_GlobalDefWriter_WriteRegion, regions_, text(name), text(name), text(""), role, paradigm,
            OTF2_REGION_FLAG_NONE, text(file), 0, 0);
        return regions_++;
    }

    void write_regions() {
        for (const Region& region : all_.regions) {
            // Scalasca knows an MPI function by this source file.
            write_region(region.name, region_roles[raw(region.role)],
                         region.is_mpi() ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER, region.is_mpi() ? "MPI" : "");
        }
        std::map<std::pair<std::string_view, std::string_view>, OTF2_RegionRef> functions;
        for (const Site& site : all_.sites) {
            const std::string_view file = site.line != 0 ? std::string_view(site.file) : "";
            const auto [function, is_new] = functions.try_emplace({site.function, file});
            if (is_new)
                function->second = write_region(site.function, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING, file);
            function_of_site_.add(function->second);
        }
    }

    /// Scalasca needs a region for each distinct ProgramBegin.
    void write_programs() {
        std::set<std::string> commands;
        for (const Process& process : all_.processes) {
            const std::string_view path = all_.name(process.program).substr(0, longest_string);
            std::string command(path);
            for (const NameId argument : process.arguments) (command += ' ') += all_.name(argument);
            if (!commands.insert(command).second) continue;
            put(OTF2_GlobalDefWriter_WriteRegion, regions_++, text(path.substr(path.rfind('/') + 1)), text(command),
                text(""), OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM, OTF2_REGION_FLAG_NONE,
                text(""), 0, 0);
        }
    }

    void write_group(OTF2_GroupRef id, OTF2_GroupType type, const std::vector<uint64_t>& members) {
        put(OTF2_GlobalDefWriter_WriteGroup, id, text(""), type, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
            members.size(), members.data());
    }

    void write_groups() {
        std::vector<uint64_t> members(all_.processes.size());
        std::iota(members.begin(), members.end(), 0);
        write_group(Numbering::locations_group, OTF2_GROUP_TYPE_COMM_LOCATIONS, members);
        write_group(Numbering::self_group, OTF2_GROUP_TYPE_COMM_SELF, {});
        all_.groups.for_each([&](GroupId id, const Group& group) {
            members.clear();
            for (const WorldRank member : group.members()) members.push_back(static_cast<uint64_t>(raw(member)));
            write_group(Numbering::group(id), OTF2_GROUP_TYPE_COMM_GROUP, members);
        });
    }

    void write_comms() {
        all_.comms.for_each([&](CommId id, const Communicator& comm) {
            const auto put_comm = [&](auto record, auto... groups) {
                put(record, raw(id), Numbering::string(comm.name), Numbering::group(groups)..., raw(comm.parent),
                    OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS);
            };
            if (comm.is_inter()) return put_comm(OTF2_GlobalDefWriter_WriteInterComm, comm.group, comm.other);
            put_comm(OTF2_GlobalDefWriter_WriteComm, comm.group);
        });
        all_.windows.for_each([&](WindowId id, const Window& window) {
            put(OTF2_GlobalDefWriter_WriteRmaWin, raw(id), Numbering::string(window.name), raw(window.comm),
                OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
        });
    }

    void write_sample_kind(SampleKind kind) {
        const OTF2_MetricMemberRef member = numbering_.metric(kind);
        const std::string_view unit = is_state(kind) ? "s" : kind == SampleKind::resident_memory ? "B" : "";
        put(OTF2_GlobalDefWriter_WriteMetricMember, member, text(sample_kind_names[raw(kind)]), text(""),
            OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL,
            is_state(kind) ? -9 : 0, text(unit));
        put(OTF2_GlobalDefWriter_WriteMetricClass, member, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
            OTF2_RECORDER_KIND_UNKNOWN);
    }

    void write_annotations() {
        for (const NameId name : numbering_.counters) {
            put(OTF2_GlobalDefWriter_WriteMetricMember, numbering_.metric(name), Numbering::string(name), text(""),
                OTF2_METRIC_TYPE_USER, OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, text(""));
        }
        for (const NameId name : numbering_.counters) {
            const OTF2_MetricMemberRef member = numbering_.metric(name);
            put(OTF2_GlobalDefWriter_WriteMetricClass, member, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
                OTF2_RECORDER_KIND_CPU);
        }
        for (uint8_t kind = 0; !all_.samples.empty() && kind < sample_kind_names.size(); ++kind)
            write_sample_kind(SampleKind{kind});
        for (uint32_t id = 0; id < parameter_count; ++id) {
            const bool is_text = Parameter{id} == Parameter::mark || is_argument(Parameter{id});
            put(OTF2_GlobalDefWriter_WriteParameter, id, text(parameter_name(id)),
                is_text ? OTF2_PARAMETER_TYPE_STRING : OTF2_PARAMETER_TYPE_UINT64);
        }
        for (const NameId name : numbering_.values) {
            put(OTF2_GlobalDefWriter_WriteParameter, numbering_.parameter(name), Numbering::string(name),
                OTF2_PARAMETER_TYPE_INT64);
        }
        for (uint32_t id = 0; id < attributes.size(); ++id) {
            put(OTF2_GlobalDefWriter_WriteAttribute, id, text(attributes[id].name), text(""), attributes[id].type);
        }
    }

    void write_sites() {
        all_.sites.for_each([&](SiteId id, const Site& site) {
            put(OTF2_GlobalDefWriter_WriteSourceCodeLocation, raw(id), text(site.file), site.line);
        });
        all_.sites.for_each([&](SiteId id, const Site& site) {
            put(OTF2_GlobalDefWriter_WriteCallingContext, raw(id), function_of_site_[id], raw(id), raw(site.caller));
        });
        for (const auto& [region, site] : numbering_.calls) {
            put(OTF2_GlobalDefWriter_WriteCallingContext, numbering_.context(region, site), raw(region),
                OTF2_UNDEFINED_SOURCE_CODE_LOCATION, raw(site));
        }
    }

    void write_topologies() {
        OTF2_CartDimensionRef next_dimension = 0;
        OTF2_CartTopologyRef id = 0;
        for (const auto& [comm, topology] : all_.topologies) {
            std::vector<OTF2_CartDimensionRef> dimensions;
            int32_t ranks = 1;
            for (size_t i = 0; i < topology.sizes.size(); ++i) {
                put(OTF2_GlobalDefWriter_WriteCartDimension, dimensions.emplace_back(next_dimension++),
                    text(fmt::format("Dimension {}", i)), topology.sizes[i],
                    topology.periodic[i] != 0 ? OTF2_CART_PERIODIC_TRUE : OTF2_CART_PERIODIC_FALSE);
                ranks *= topology.sizes[i];
            }
            put(OTF2_GlobalDefWriter_WriteCartTopology, id, Numbering::string(all_.comms[comm].name), raw(comm),
                dimensions.size(), dimensions.data());
            // MPI numbers a grid in row-major order.
            std::vector<uint32_t> coordinates(dimensions.size());
            for (int32_t rank = 0; rank < ranks; ++rank) {
                put(OTF2_GlobalDefWriter_WriteCartCoordinate, id, rank, coordinates.size(), coordinates.data());
                for (size_t i = coordinates.size();
                     i-- > 0 && ++coordinates[i] == static_cast<uint32_t>(topology.sizes[i]);)
                    coordinates[i] = 0;
            }
            ++id;
        }
    }

    void write_files() {
        all_.files.for_each([&](FileId id, const OpenFile& file) {
            put(OTF2_GlobalDefWriter_WriteIoRegularFile, raw(id), Numbering::string(file.path),
                OTF2_UNDEFINED_SYSTEM_TREE_NODE);
        });
        all_.files.for_each([&](FileId id, const OpenFile& file) {
            put(OTF2_GlobalDefWriter_WriteIoHandle, raw(id), text(""), raw(id), Numbering::mpi_io,
                OTF2_IO_HANDLE_FLAG_NONE, raw(file.comm), OTF2_UNDEFINED_IO_HANDLE);
        });
    }

    void write_property(std::string_view name, std::string_view value) {
        const OTF2_StringRef key = text(name);
        put(OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty, machine, key, OTF2_TYPE_STRING,
            OTF2_AttributeValue{.stringRef = new_string(value)});
    }

    void write_properties() {
        const auto origins_under = [&](std::string_view property) {
            return [this, property](auto id, const auto& made) {
                write_property(
                    property, fmt::format("{} {} {} {}", raw(id), made.uuid.text(), raw(made.creator), raw(made.site)));
            };
        };
        all_.comms.for_each(origins_under(comm_property));
        all_.windows.for_each(origins_under(window_property));
        for (const auto& [tag, name] : all_.tag_names)
            write_property(tag_property, fmt::format("{} {}", raw(tag), all_.name(name)));
        for (const Gap& gap : all_.gaps) {
            write_property(gap_property, gap.sentence);
            for (const std::string& text : kind_and_ranks_texts(gap)) write_property(gap_kind_property, text);
        }
    }

    OTF2_GlobalDefWriter* writer_;
    const Definitions& all_;
    const Numbering& numbering_;
    std::string_view action_;
    OTF2_StringRef strings_ = 0;
    OTF2_RegionRef regions_ = 0;
    std::map<std::string, OTF2_StringRef, std::less<>> known_strings_;
    Table<SiteId, OTF2_RegionRef> function_of_site_;
};

}  // namespace

void write_global_definitions(OTF2_GlobalDefWriter* writer, const Definitions& definitions, const Numbering& numbering,
                              std::string_view action) {
    DefinitionWriter(writer, definitions, numbering, action).write();
}

}  // namespace commtrail::otf2
