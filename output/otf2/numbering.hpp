// The OTF2 ids of what events refer to. It is all that a writer of events needs of the merged definitions.
#pragma once

#include <algorithm>

#include "output/model/definitions.hpp"
#include "output/model/samples.hpp"
#include "output/otf2/conventions.hpp"

namespace commtrail::otf2 {

/// Communicators, windows, files, regions and sites keep their own ids.
struct Numbering {
    Numbering() = default;
    Numbering(const Definitions& definitions, const Vocabulary& vocabulary, uint32_t ranks)
        : ranks(ranks),
          counters(vocabulary.counters.begin(), vocabulary.counters.end()),
          values(vocabulary.values.begin(), vocabulary.values.end()),
          calls(vocabulary.calls.begin(), vocabulary.calls.end()),
          has_call_paths(definitions.has_call_paths) {
        if (!has_call_paths) return;
        for (const Site& site : definitions.sites) callers.add(site.caller);
    }

    static constexpr OTF2_GroupRef locations_group = 0;
    static constexpr OTF2_GroupRef self_group = 1;
    static constexpr OTF2_IoParadigmRef mpi_io = 0;

    /// String 0 is empty, and so stands for none.
    static OTF2_StringRef string(NameId name) { return raw(name) + 1; }
    static OTF2_GroupRef group(GroupId id) { return id == GroupId::none ? self_group : raw(id) + 2; }
    static OTF2_LocationRef location(const Location& thread) {
        return uint64_t{thread.thread} << 32 | static_cast<uint32_t>(raw(thread.rank));
    }
    static OTF2_LocationRef samples(WorldRank rank) { return location({rank, INT32_MAX}); }

    OTF2_MetricRef metric(NameId name) const { return position(counters, name); }
    OTF2_MetricRef metric(SampleKind kind) const { return static_cast<uint32_t>(counters.size()) + raw(kind); }
    OTF2_ParameterRef parameter(NameId name) const { return parameter_count + position(values, name); }
    /// The leaves of the calling context tree come after the sites.
    OTF2_CallingContextRef context(RegionId region, SiteId site) const {
        return static_cast<uint32_t>(callers.size()) + position(calls, std::pair(region, site));
    }

    uint32_t ranks = 0;
    std::vector<NameId> counters;
    std::vector<NameId> values;
    std::vector<std::pair<RegionId, SiteId>> calls;
    bool has_call_paths = false;
    Table<SiteId, SiteId> callers;

private:
    template <typename Key>
    static uint32_t position(const std::vector<Key>& sorted, const Key& key) {
        return static_cast<uint32_t>(std::lower_bound(sorted.begin(), sorted.end(), key) - sorted.begin());
    }
};

}  // namespace commtrail::otf2
