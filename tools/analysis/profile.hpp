// Time, calls and bytes, by location and by place in the program.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "output/matching/participants.hpp"
#include "tools/analysis/scope.hpp"

namespace commtrail::analysis {

enum class PlaceId : uint32_t { none = UINT32_MAX };
enum class RowId : uint32_t { none = UINT32_MAX };

/// What the analysis must know of a region beyond its events.
enum class Kind : uint8_t {
    user,
    plain,
    init,
    finalize,
    test,
    immediate_probe,
    matched_probe,
    synchronous_send,
    io,
    post,
    start,
    complete,
    window_wait,
    unlock,
};

/// A region, entered from a source line, inside a user region. Equal names and equal lines have one id here, however
/// many the trace gives them.
struct Place {
    RegionId region = RegionId::none;  ///< None stands for the end of `enclosing`, or of the thread.
    SiteId site = SiteId::none;
    RegionId enclosing = RegionId::none;
    Kind kind = Kind::user;
    /// The same place without `enclosing`, unless that is all that tells where the call is.
    PlaceId call_site = PlaceId::none;
};

struct Usage {
    uint64_t calls = 0;
    Ticks time{};
    Bytes sent{};
    Bytes received{};
    Ticks waiting{};

    Usage& operator+=(const Usage& other);
};

/// One place on one location. `time` leaves out the regions and calls inside.
struct Row : Usage {
    LocationId location = LocationId::none;
    PlaceId place = PlaceId::none;
    Kind kind = Kind::user;
    RegionId region = RegionId::none;
    Ticks longest_begin{};
    Ticks longest{};
    Ticks computation{};  ///< Between the MPI call before and this one.
    Ticks inclusive{};    ///< Of a user region. Recursion counts once.
    Ticks mpi_inside{};   ///< The same.
    uint64_t fruitless_polls = 0;
    Ticks polling{};
    Ticks spun{};  ///< The part of `time` that lies between polls.
};

class Profile {
public:
    explicit Profile(const Definitions& definitions);

    RowId row(LocationId location, RegionId region, SiteId site, RegionId enclosing) {
        const WordPair key{WordPair::word(region, site), raw(enclosing)};
        const WordPairMap<RowId>& known = known_[raw(location)];
        const auto found = known.find(key);
        return found != known.end() ? found->second : add_row(location, key, {region, site, enclosing});
    }

    Table<PlaceId, Place> places;
    Table<RowId, Row> rows;

private:
    RowId add_row(LocationId location, WordPair key, Place place);
    PlaceId intern(Place place);

    const Definitions* definitions_;
    std::vector<WordPairMap<RowId>> known_;  ///< By location.
    WordPairMap<PlaceId> place_ids_;
    std::map<std::string_view, RegionId> regions_by_name_;
    std::map<std::tuple<std::string_view, uint32_t, std::string_view>, SiteId> sites_by_line_;
};

}  // namespace commtrail::analysis
