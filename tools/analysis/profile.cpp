#include "tools/analysis/profile.hpp"

#include "output/mpi/required_participants.hpp"

namespace commtrail::analysis {
namespace {

Kind kind_of(const Region& region) {
    static const std::map<std::string_view, Kind> special{
        {"MPI_Init", Kind::init},
        {"MPI_Init_thread", Kind::init},
        {"MPI_Finalize", Kind::finalize},
        {"MPI_Test", Kind::test},
        {"MPI_Testall", Kind::test},
        {"MPI_Testany", Kind::test},
        {"MPI_Testsome", Kind::test},
        {"MPI_Iprobe", Kind::immediate_probe},
        {"MPI_Improbe", Kind::matched_probe},
        {"MPI_Mprobe", Kind::matched_probe},
        {"MPI_Ssend", Kind::synchronous_send},
        {"MPI_Ssend_c", Kind::synchronous_send},
        {"MPI_Issend", Kind::synchronous_send},
        {"MPI_Issend_c", Kind::synchronous_send},
        {"MPI_Start", Kind::persistent_start},
        {"MPI_Startall", Kind::persistent_start},
        {"MPI_Win_post", Kind::post},
        {"MPI_Win_start", Kind::start},
        {"MPI_Win_complete", Kind::complete},
        {"MPI_Win_wait", Kind::window_wait},
        {"MPI_Win_test", Kind::window_wait},
        {"MPI_Win_unlock", Kind::unlock},
        {"MPI_Win_unlock_all", Kind::unlock},
    };
    if (!region.is_mpi()) return Kind::user;
    if (region.name.starts_with("MPI_File_")) return Kind::io;
    if (is_among_neighbours(region.name)) return Kind::neighbourhood;
    const auto found = special.find(region.name);
    return found == special.end() ? Kind::plain : found->second;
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

PlaceId Profile::add_place(WordPair key, Place place) {
    if (definitions_->regions.contains(place.region)) {
        const Region& region = definitions_->regions[place.region];
        place.kind = kind_of(region);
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
