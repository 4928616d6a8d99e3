// The labels of a trace's definitions, each worked out once, as plain text or as JSON strings.
#pragma once

#include <tsl/robin_map.h>

#include <string>

#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail::listing {

enum class Style : uint8_t { text, json };

/// `Bcast`, `Reduce_scatter`, `Create_handle`.
std::string_view operation_name(Operation operation);

/// What a function returns is valid until the next call.
class Labeller {
public:
    Labeller(const Definitions& definitions, Style style);

    const Definitions& definitions() const { return definitions_; }
    /// Since the trace began.
    uint64_t nanoseconds(Ticks time) const {
        const Ticks since = definitions_.timeline.since_begin(time);
        return static_cast<uint64_t>(static_cast<double>(since.value) * nanoseconds_per_tick_);
    }

    /// As text, an MPI function has no `MPI_`.
    std::string_view region(RegionId region);
    /// As JSON, it is the place without the function.
    std::string_view site(SiteId site);
    /// The site and all its callers, on one line.
    std::string_view path(SiteId site);
    /// The functions of the innermost frames: `halo <- step <- main`.
    std::string_view callers(SiteId site);
    std::string_view comm(CommId comm);
    std::string_view window(WindowId window);
    std::string_view name(NameId name);
    std::string_view tag(Tag tag);
    std::string_view bytes(Bytes bytes);

private:
    using Labels = tsl::robin_map<uint64_t, std::string>;

    template <typename Spell>
    std::string_view remembered(Labels& labels, uint64_t key, Spell spell);

    const Definitions& definitions_;
    Style style_;
    double nanoseconds_per_tick_;
    Labels regions_, sites_, paths_, callers_, comms_, windows_, names_, tags_, sizes_;
};

}  // namespace commtrail::listing
