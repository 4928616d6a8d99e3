// What the ids in events refer to.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "commset/commset.hpp"
#include "output/model/gaps.hpp"

namespace commtrail {

/// `user` is an annotated region, or any region of a foreign trace that is not MPI. The others are MPI functions.
enum class Role : uint8_t {
    user,
    function,
    point_to_point,
    barrier,
    one_to_all,
    all_to_one,
    all_to_all,
    other_collective,
    rma,
    atomic,
    allocate,
    file_io,
    file_metadata,
};

struct Region {
    std::string name;  ///< For MPI, the C spelling: `MPI_Send`, `MPI_Send_c`.
    Role role = Role::user;

    bool is_mpi() const { return role != Role::user; }
};

/// An executable or shared library.
struct Module {
    std::string path;
    std::string build_id;
};

/// A place in the program that makes a call.
struct Site {
    ModuleId module = ModuleId::none;
    uint64_t offset = 0;           ///< Of the return address, from where the module is loaded.
    SiteId caller = SiteId::none;  ///< The next frame outwards in a call path. Always a lower id.
    std::string function{};        ///< Empty where unknown.
    std::string file{};            ///< `module+0xoffset` where there is no debug information.
    uint32_t line = 0;             ///< 0 where unknown.
};

struct Process {
    NameId host = NameId::none;
    NameId program = NameId::none;
    std::vector<NameId> arguments{};
    uint64_t pid = 0;
};

/// A thread, with its own stream of events.
struct Location {
    WorldRank rank = WorldRank::none;
    uint32_t thread = 0;  ///< 0 is the thread that started MPI.
    uint64_t events = 0;  ///< An estimate, for showing progress.
};

struct Timeline {
    uint64_t ticks_per_second = 1'000'000'000;
    Ticks begin{};         ///< No event is earlier.
    Ticks end{};           ///< No event is later.
    uint64_t date_ns = 0;  ///< Unix time at `begin`; 0 where unknown.

    Ticks since_begin(Ticks time) const { return without(time, begin); }
    double seconds(Ticks span) const { return static_cast<double>(span.value) / static_cast<double>(ticks_per_second); }
};

/// What events use that OTF2 wants defined and numbered apart. Journals know it; other sources leave it empty.
struct Vocabulary {
    std::set<NameId> counters;
    std::set<NameId> values;
    std::set<std::pair<RegionId, SiteId>> calls;  ///< Only with call paths.
};

struct Definitions : CommSet {
    Timeline timeline;
    Table<NameId, std::string> names;
    Table<RegionId, Region> regions;
    Table<ModuleId, Module> modules;
    Table<SiteId, Site> sites;
    Table<WorldRank, Process> processes;
    Table<LocationId, Location> locations;  ///< Sorted by rank, then thread.
    std::map<WorldRank, uint64_t> samples;  ///< How many each sampled rank has. An estimate, as for events.
    std::map<Tag, NameId> tag_names;
    Vocabulary vocabulary;

    std::string creator;          ///< The tool that wrote the trace, with its version.
    bool has_call_paths = false;  ///< Sites have callers.
    /// Why the trace does not hold the whole run: a crash, a pause, a full disk, a lost rank.
    std::vector<Gap> gaps;

    /// Empty for `NameId::none`.
    std::string_view name(NameId id) const { return names.contains(id) ? std::string_view(names[id]) : ""; }
};

}  // namespace commtrail
