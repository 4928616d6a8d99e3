#include "tools/analysis/profile.hpp"

#include <bit>

namespace commtrail::analysis {
namespace {

/// For each id below `count`, the first one with an equal key.
template <typename Id, typename Key>
Table<Id, Id> first_equals(size_t count, Key key) {
    Table<Id, Id> first;
    for (size_t id = 0; id < count; ++id) first.add(static_cast<Id>(id));
    std::vector<Id> sorted(first.begin(), first.end());
    std::stable_sort(sorted.begin(), sorted.end(), [&](Id a, Id b) { return key(a) < key(b); });
    for (size_t i = 1; i < count; ++i) {
        if (key(sorted[i]) == key(sorted[i - 1])) first[sorted[i]] = first[sorted[i - 1]];
    }
    return first;
}

}  // namespace

Usage& Usage::operator+=(const Usage& other) {
    calls += other.calls;
    time += other.time;
    sent += other.sent;
    received += other.received;
    waiting += other.waiting;
    return *this;
}

/// A page has 8 rows, or fewer where there are few locations.
Profile::Profile(const Definitions& definitions)
    : definitions_(&definitions),
      page_bits_(static_cast<uint32_t>(std::bit_width(std::clamp<size_t>(definitions.locations.size(), 1, 8))) - 1),
      pages_for_each_((definitions.locations.size() + (1U << page_bits_) - 1) >> page_bits_) {
    const auto& sites = definitions.sites;
    same_name_ = first_equals<RegionId>(definitions.regions.size(),
                                        [&](RegionId id) { return std::string_view(definitions.regions[id].name); });
    same_line_ =
        first_equals<SiteId>(sites.size(), [&](SiteId id) { return std::tie(sites[id].line, sites[id].file); });
    tsl::robin_map<uint64_t, SiteId> paths;
    sites.for_each([&](SiteId id, const Site& site) {
        const bool has_caller = same_path_.contains(site.caller);
        const uint64_t path = WordPair::word(has_caller ? same_path_[site.caller] : SiteId::none, same_line_[id]);
        same_path_.add(paths.try_emplace(path, id).first->second);
    });
}

ContextId Profile::add_context(CallContext context) {
    const WordPair as_traced = key_of(context);
    if (definitions_->regions.contains(context.region)) {
        context.kind = function_kind(*definitions_, context.region);
        context.region = same_name_[context.region];
    }
    const SiteId traced_site = context.site;
    context.site = same_path_.contains(context.site) ? same_path_[context.site] : SiteId::none;
    if (context.kind != FunctionKind::user && context.site != SiteId::none)
        mpi_sites.insert({traced_site, context.site});
    const ContextId id = intern(context);
    return context_ids_[as_traced] = id;
}

RowId Profile::add_page(ContextId context, LocationId location) {
    if (rows_ % block_size == 0) blocks_.push_back(std::make_unique<std::array<Row, block_size>>());
    const RowId first{rows_};
    for (uint32_t offset = 0; offset < 1U << page_bits_; ++offset) {
        const RowId id{rows_++};
        Row& row = (*this)[id];
        row.id = id;
        row.location = static_cast<LocationId>((raw(location) >> page_bits_ << page_bits_) + offset);
        row.context = context;
        row.kind = contexts[context].kind;
        row.region = contexts[context].region;
    }
    return first;
}

void Profile::finish() {
    context_ids_ = WordPairMap<ContextId>();
    call_sites_ = decltype(call_sites_)();
    find_telling_callers();
}

void Profile::find_telling_callers() {
    // A tree of the callers of each call site, from the inside out. Each node counts the paths through it.
    WordPairMap<uint32_t> nodes;
    std::vector<uint32_t> paths;
    const auto walk = [&](const CallContext& context, auto&& goes_on) {
        uint64_t node = ~uint64_t{raw(context.call_site)};
        for (SiteId site = context.site; (site = definitions_->sites[site].caller) != SiteId::none;) {
            node = nodes.try_emplace({node, raw(same_line_[site])}, static_cast<uint32_t>(paths.size())).first->second;
            if (node == paths.size()) paths.push_back(0);
            if (!goes_on(site, paths[node])) return;
        }
    };
    std::vector<bool> has_several(contexts.size());
    for (const CallContext& context : contexts) {
        if (context.call_site != context.call_path) has_several[raw(context.call_site)] = true;
    }
    const auto is_one_of_several = [&](const CallContext& context) {
        return context.enclosing == RegionId::none && has_several[raw(context.call_site)];
    };
    for (const CallContext& context : contexts) {
        if (is_one_of_several(context)) walk(context, [](SiteId, uint32_t& through) { return ++through > 0; });
    }
    for (CallContext& context : contexts) {
        if (!is_one_of_several(context)) continue;
        walk(context, [&](SiteId site, uint32_t through) {
            if (through == 1) context.telling_caller = site;
            return through > 1;
        });
    }
}

std::vector<const Row*> Profile::rows() const {
    std::vector<const Row*> used;
    for (uint32_t location = 0; location < definitions_->locations.size(); ++location) {
        for (size_t page = location >> page_bits_; page < pages_of_.size(); page += pages_for_each_) {
            if (pages_of_[page] == RowId::none) continue;
            const Row& row = (*this)[static_cast<RowId>(raw(pages_of_[page]) + location % (1U << page_bits_))];
            if (row.calls > 0 || row.time + row.computation + row.stretch > Ticks{}) used.push_back(&row);
        }
    }
    return used;
}

ContextId Profile::intern(CallContext context) {
    if (const auto found = context_ids_.find(key_of(context)); found != context_ids_.end()) return found->second;
    if (context.site != SiteId::none && context.enclosing != RegionId::none) {
        context.call_path = intern({context.region, context.site, RegionId::none, context.kind});
        context.call_site = contexts[context.call_path].call_site;
    } else {
        context.call_site = context.call_path = static_cast<ContextId>(contexts.size());
        if (context.site != SiteId::none) {
            const uint64_t line = WordPair::word(context.region, same_line_[context.site]);
            context.call_site = call_sites_.try_emplace(line, context.call_path).first->second;
        }
    }
    pages_of_.resize(pages_of_.size() + pages_for_each_, RowId::none);
    return context_ids_[key_of(context)] = contexts.add(context);
}

}  // namespace commtrail::analysis
