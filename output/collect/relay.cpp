#include "output/collect/relay.hpp"

#include "output/error.hpp"
#include "output/journal/codec.hpp"

namespace commtrail {
namespace {

using Announcement = std::vector<std::pair<std::string, uint64_t>>;

/// Asks for a piece. One of no length ends the exchange.
struct GoAhead {
    size_t parcel = 0;
    uint64_t offset = 0;
    uint64_t length = 0;
};

}  // namespace

namespace journal {
COMMTRAIL_FIELDS(GoAhead, r.parcel, r.offset, r.length)
}

void send_parcels(Team& team, int to, std::span<const Parcel> parcels, Verdict& verdict) {
    Announcement announcement;
    for (const Parcel& parcel : parcels) announcement.emplace_back(parcel.name, parcel.size);
    team.send(to, journal::encoded(verdict.is_good() ? announcement : Announcement()));
    std::string buffer;
    for (GoAhead wanted; (wanted = journal::Cursor(team.receive(to)).take<GoAhead>()).length != 0;) {
        std::string_view piece;
        verdict.attempt([&] { piece = parcels[wanted.parcel].read(wanted.offset, wanted.length, buffer); });
        team.send(to, piece);
    }
}

void receive_parcels(Team& team, int from, Depot* depot, Verdict& verdict) {
    const auto announcement = journal::Cursor(team.receive(from)).take<Announcement>();
    for (size_t index = 0; index < announcement.size(); ++index) {
        std::string piece;
        const auto fetch = [&](uint64_t offset, size_t length, std::string&) {
            std::string().swap(piece);
            team.send(from, journal::encoded(GoAhead{index, offset, length}));
            return std::string_view(piece = team.receive(from));
        };
        verdict.attempt([&] { depot->take({announcement[index].first, announcement[index].second, fetch}); });
    }
    team.send(from, journal::encoded(GoAhead()));
}

}  // namespace commtrail
