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

PlaceId Profile::add_place(WordPair key, Place place) {
    if (definitions_->regions.contains(place.region)) {
        const Region& region = definitions_->regions[place.region];
        place.kind = function_kind(*definitions_, place.region);
        place.region = regions_by_name_.try_emplace(region.name, place.region).first->second;
    }
    if (definitions_->sites.contains(place.site)) {
        const Site& site = definitions_->sites[place.site];
        place.site = sites_by_line_.try_emplace({site.file, site.line}, place.site).first->second;
    }
    return as_traced_[key] = intern(place);
}

RowId Profile::add_page(PlaceId place, LocationId location) {
    uint32_t next = raw(location) / page_size * page_size;
    for (Row& row : *pages_.emplace_back(std::make_unique<std::array<Row, page_size>>())) {
        row.location = static_cast<LocationId>(next++);
        row.place = place;
        row.kind = places[place].kind;
        row.region = places[place].region;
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

PlaceId Profile::intern(Place place) {
    const WordPair key{WordPair::word(place.region, place.site), raw(place.enclosing)};
    if (const auto found = place_ids_.find(key); found != place_ids_.end()) return found->second;
    const bool is_call_site = place.site == SiteId::none || place.enclosing == RegionId::none;
    place.call_site = is_call_site ? static_cast<PlaceId>(places.size())
                                   : intern({place.region, place.site, RegionId::none, place.kind});
    pages_of_.add(std::vector(definitions_->locations.size() / page_size + 1, RowId::none));
    return place_ids_[key] = places.add(place);
}

}  // namespace commtrail::analysis
