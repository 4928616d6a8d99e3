// Time, calls and bytes, by location and by call context.
#pragma once

#include <tsl/robin_set.h>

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

/// A region, entered by a call path, inside a user region. Equal names and equal paths have one id here, however many
/// the trace gives them.
struct CallContext {
    RegionId region = RegionId::none;  ///< None stands for the end of `enclosing`, or of the thread.
    SiteId site = SiteId::none;
    RegionId enclosing = RegionId::none;
    FunctionKind kind = FunctionKind::user;
    /// The same context without `enclosing`, if the path is known.
    ContextId call_path = ContextId::none;
    /// The first `call_path` with the same region and source line.
    ContextId call_site = ContextId::none;
    /// Of a `call_path` whose line is reached by several: the innermost frame that tells this one from the others.
    SiteId telling_caller = SiteId::none;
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
struct Row : Usage {
    Ticks longest{};
    Ticks computation{};  ///< Between the MPI call before and this one.
    LocationId location = LocationId::none;
    ContextId context = ContextId::none;
    FunctionKind kind = FunctionKind::user;
    RegionId region = RegionId::none;
    Ticks stretch{};  ///< Since the call, or the border of a user region, that came before.
    Ticks longest_begin{};
    Ticks longest_work{};  ///< The most that one call has taken after its waiting.
    Ticks longest_work_begin{};
    Ticks inclusive{};   ///< Of a user region. Recursion counts once.
    Ticks mpi_inside{};  ///< The same.
    uint64_t fruitless_polls = 0;
    Ticks polling{};
    Ticks spun{};       ///< The part of `time` that lies between polls.
    Bytes completed{};  ///< Of the nonblocking sends that these calls complete.
    RowId id = RowId::none;

    Bytes moved() const { return std::max(sent + completed, received); }
};

/// The ranks of a job are mostly in the same few call contexts at any time. So the rows of one context lie together, in
/// pages of neighbouring locations, and finding one touches no memory that belongs to a location.
class Profile {
public:
    explicit Profile(const Definitions& definitions);

    RowHandle row_of(LocationId location, RegionId region, SiteId site, RegionId enclosing) {
        const auto found = context_ids_.find(key_of({region, site, enclosing}));
        const ContextId context = found != context_ids_.end() ? found->second : add_context({region, site, enclosing});
        RowId& page = pages_of_[raw(context) * pages_for_each_ + (raw(location) >> page_bits_)];
        if (page == RowId::none) [[unlikely]]
            page = add_page(context, location);
        const uint32_t offset = raw(location) & ((1U << page_bits_) - 1);
        return {static_cast<RowId>(raw(page) + offset), context, contexts[context].kind};
    }
    Row& operator[](RowId id) { return (*blocks_[raw(id) / block_size])[raw(id) % block_size]; }
    const Row& operator[](RowId id) const { return (*blocks_[raw(id) / block_size])[raw(id) % block_size]; }
    /// Once all contexts are known. It ends the use of `row_of`.
    void finish();
    /// Those that have anything in the time of the scope, in the order of locations.
    std::vector<const Row*> rows() const;

    /// The id that contexts have for this region.
    RegionId first_named_like(RegionId region) const {
        return same_name_.contains(region) ? same_name_[region] : RegionId::none;
    }

    Table<ContextId, CallContext> contexts;
    tsl::robin_set<SiteId> mpi_sites;  ///< Those that call MPI, by the ids of the trace.

private:
    static constexpr uint32_t block_size = 256;

    static WordPair key_of(const CallContext& context) {
        return {WordPair::word(context.region, context.site), raw(context.enclosing)};
    }
    ContextId add_context(CallContext context);
    void find_telling_callers();
    ContextId intern(CallContext context);
    RowId add_page(ContextId context, LocationId location);

    const Definitions* definitions_;
    uint32_t page_bits_;
    size_t pages_for_each_;
    WordPairMap<ContextId> context_ids_;  ///< By the ids of the trace, and by those that are kept.
    std::vector<RowId> pages_of_;         ///< By context, and then by location.
    uint32_t rows_ = 0;
    std::vector<std::unique_ptr<std::array<Row, block_size>>> blocks_;
    Table<RegionId, RegionId> same_name_;  ///< The first region with that name.
    Table<SiteId, SiteId> same_line_;      ///< The first site with that file and line.
    Table<SiteId, SiteId> same_path_;
    tsl::robin_map<uint64_t, ContextId> call_sites_;  ///< By region and line.
};

}  // namespace commtrail::analysis
