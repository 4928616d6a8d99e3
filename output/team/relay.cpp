#include "output/team/relay.hpp"

#include "output/base/codec.hpp"
#include "output/base/error.hpp"

namespace commtrail {
namespace {

using Announcement = std::vector<std::pair<std::string, uint64_t>>;

/// Asks for a piece. One of no length ends the exchange.
struct GoAhead {
    size_t blob = 0;
    uint64_t offset = 0;
    uint64_t length = 0;
};

}  // namespace

namespace journal {
COMMTRAIL_FIELDS(GoAhead, r.blob, r.offset, r.length)
}

void send_blobs(Team& team, int to, std::span<const Blob> blobs, TeamError& team_error) {
    Announcement announcement;
    for (const Blob& blob : blobs) announcement.emplace_back(blob.name, blob.size);
    team.send(to, journal::encoded(team_error.is_good() ? announcement : Announcement()));
    std::string buffer;
    for (GoAhead wanted; (wanted = journal::Cursor(team.receive(to)).take<GoAhead>()).length != 0;) {
        std::string_view piece;
        team_error.attempt([&] { piece = blobs[wanted.blob].read(wanted.offset, wanted.length, buffer); });
        team.send(to, piece);
    }
}

void receive_blobs(Team& team, int from, BlobSink* sink, TeamError& team_error) {
    const auto announcement = journal::Cursor(team.receive(from)).take<Announcement>();
    for (size_t index = 0; index < announcement.size(); ++index) {
        std::string piece;
        const auto fetch = [&](uint64_t offset, size_t length, std::string&) {
            std::string().swap(piece);
            team.send(from, journal::encoded(GoAhead{index, offset, length}));
            return std::string_view(piece = team.receive(from));
        };
        team_error.attempt([&] { sink->take({announcement[index].first, announcement[index].second, fetch}); });
    }
    team.send(from, journal::encoded(GoAhead()));
}

}  // namespace commtrail
