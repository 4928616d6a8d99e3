// Time, calls and bytes, by location and by call context.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>

#include "output/matching/participants.hpp"
#include "output/mpi/function_kind.hpp"
#include "tools/analysis/scope.hpp"

namespace commtrail::analysis {

enum class ContextId : uint32_t { none = UINT32_MAX };
enum class RowId : uint32_t { none = UINT32_MAX };

/// A run lies between these calls, so every sum leaves their time out or shows it separately.
inline bool bounds_run(FunctionKind kind) { return starts_mpi(kind) || ends_mpi(kind); }

/// A region, entered from a source line, inside a user region. Equal names and equal lines have one id here, however
/// many the trace gives them.
struct CallContext {
    RegionId region = RegionId::none;  ///< None stands for the end of `enclosing`, or of the thread.
    SiteId site = SiteId::none;
    RegionId enclosing = RegionId::none;
    FunctionKind kind = FunctionKind::user;
    /// The same context without `enclosing`, if the source line is known.
    ContextId call_site = ContextId::none;
};

/// Finds the row of a context on one location, with the fields that are needed before the row is in the cache.
struct RowHandle {
    RowId row = RowId::none;
    ContextId context = ContextId::none;
    FunctionKind kind = FunctionKind::user;
};

struct Usage {
    uint64_t calls = 0;
    Ticks time{};
    Bytes sent{};
    Bytes received{};
    Ticks waiting{};

    Usage& operator+=(const Usage& other);
};

/// One context on one location. `time` leaves out the regions and calls inside. What most calls touch comes first.
struct alignas(64) Row : Usage {
    Ticks longest{};
    Ticks computation{};  ///< Between the MPI call before and this one.
    LocationId location = LocationId::none;
    ContextId context = ContextId::none;
    FunctionKind kind = FunctionKind::user;
    RegionId region = RegionId::none;
    Ticks longest_begin{};
    Ticks inclusive{};   ///< Of a user region. Recursion counts once.
    Ticks mpi_inside{};  ///< The same.
    uint64_t fruitless_polls = 0;
    Ticks polling{};
    Ticks spun{};  ///< The part of `time` that lies between polls.
};

/// The ranks of a job are mostly in the same few call contexts at any time. So the rows of one context lie together, in
/// pages of neighbouring locations, and finding one touches no memory that belongs to a location.
class Profile {
public:
    explicit Profile(const Definitions& definitions) : definitions_(&definitions) {}

    RowHandle row_of(LocationId location, RegionId region, SiteId site, RegionId enclosing) {
        const WordPair key{WordPair::word(region, site), raw(enclosing)};
        const auto found = as_traced_.find(key);
        const ContextId context =
            found != as_traced_.end() ? found->second : add_context(key, {region, site, enclosing});
        RowId& page = pages_of_[context][raw(location) / page_size];
        if (page == RowId::none) [[unlikely]]
            page = add_page(context, location);
        return {static_cast<RowId>(raw(page) + raw(location) % page_size), context, contexts[context].kind};
    }
    Row& operator[](RowId id) { return (*pages_[raw(id) / page_size])[raw(id) % page_size]; }
    const Row& operator[](RowId id) const { return (*pages_[raw(id) / page_size])[raw(id) % page_size]; }
    /// Those that have anything in the time of the scope, in the order of locations.
    std::vector<const Row*> rows() const;

    Table<ContextId, CallContext> contexts;

private:
    static constexpr uint32_t page_size = 8;

    ContextId add_context(WordPair key, CallContext context);
    ContextId intern(CallContext context);
    RowId add_page(ContextId context, LocationId location);

    const Definitions* definitions_;
    WordPairMap<ContextId> as_traced_;
    WordPairMap<ContextId> context_ids_;
    Table<ContextId, std::vector<RowId>> pages_of_;
    std::vector<std::unique_ptr<std::array<Row, page_size>>> pages_;
    std::map<std::string_view, RegionId> regions_by_name_;
    std::map<std::pair<std::string_view, uint32_t>, SiteId> sites_by_line_;
};

}  // namespace commtrail::analysis
