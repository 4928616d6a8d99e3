#include "tools/analysis/profile.hpp"

namespace commtrail::analysis {

Usage& Usage::operator+=(const Usage& other) {
    calls += other.calls;
    time += other.time;
    sent += other.sent;
    received += other.received;
    waiting += other.waiting;
    return *this;
}

ContextId Profile::add_context(WordPair key, CallContext context) {
    if (definitions_->regions.contains(context.region)) {
        const Region& region = definitions_->regions[context.region];
        context.kind = function_kind(*definitions_, context.region);
        context.region = regions_by_name_.try_emplace(region.name, context.region).first->second;
    }
    if (definitions_->sites.contains(context.site)) {
        const Site& site = definitions_->sites[context.site];
        context.site = sites_by_line_.try_emplace({site.file, site.line}, context.site).first->second;
    }
    return as_traced_[key] = intern(context);
}

RowId Profile::add_page(ContextId context, LocationId location) {
    uint32_t next = raw(location) / page_size * page_size;
    for (Row& row : *pages_.emplace_back(std::make_unique<std::array<Row, page_size>>())) {
        row.location = static_cast<LocationId>(next++);
        row.context = context;
        row.kind = contexts[context].kind;
        row.region = contexts[context].region;
    }
    return static_cast<RowId>((pages_.size() - 1) * page_size);
}

std::vector<const Row*> Profile::rows() const {
    std::vector<const Row*> used;
    for (size_t first = 0; first < definitions_->locations.size(); first += page_size) {
        for (uint32_t offset = 0; offset < page_size; ++offset) {
            for (const std::vector<RowId>& pages : pages_of_) {
                const RowId page = pages[first / page_size];
                if (page == RowId::none) continue;
                const Row& row = (*this)[static_cast<RowId>(raw(page) + offset)];
                if (row.calls > 0 || row.time + row.computation > Ticks{}) used.push_back(&row);
            }
        }
    }
    return used;
}

ContextId Profile::intern(CallContext context) {
    const WordPair key{WordPair::word(context.region, context.site), raw(context.enclosing)};
    if (const auto found = context_ids_.find(key); found != context_ids_.end()) return found->second;
    const bool is_call_site = context.site == SiteId::none || context.enclosing == RegionId::none;
    context.call_site = is_call_site ? static_cast<ContextId>(contexts.size())
                                     : intern({context.region, context.site, RegionId::none, context.kind});
    pages_of_.add(std::vector(definitions_->locations.size() / page_size + 1, RowId::none));
    return context_ids_[key] = contexts.add(context);
}

}  // namespace commtrail::analysis
