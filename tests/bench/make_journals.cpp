// Writes the journals of an imagined job that was killed in a deadlock: make-journals PATTERN RANKS EVENTS FOLDER.
#include <fmt/format.h>

#include "output/base/error.hpp"
#include "tests/unit/journal_maker.hpp"

namespace commtrail {
namespace {

/// After a ring exchange, each rank waits for the next one (`ring`) or for any (`wildcard`).
void write_journal(const TraceFolder& folder, int32_t rank, int32_t ranks, uint64_t rounds, bool wildcard) {
    JournalMaker maker(folder, rank, ranks);
    const Rank next{(rank + 1) % ranks};
    uint64_t now = 1;
    for (uint64_t round = 0; round < rounds; ++round) {
        maker.stream.enter(JournalMaker::send, {now += 900});
        maker.stream.put(event::Send{CommId{0}, Rank{(rank + ranks - 1) % ranks}, Tag{3}, {}, {800}});
        maker.stream.leave({now += 300});
        maker.stream.enter(JournalMaker::receive, {now += 200});
        maker.stream.put(journal::record::Expect{CommId{0}, next, Tag{3}});
        maker.stream.set_time({now += 700});
        maker.stream.put(event::Receive{CommId{0}, next, Tag{3}, {800}});
        maker.stream.put(journal::record::LeaveNow{});
    }
    maker.stream.enter(JournalMaker::receive, {now + 200});
    maker.stream.put(journal::record::Expect{CommId{0}, wildcard ? Rank::any : next, Tag{3}});
}

}  // namespace
}  // namespace commtrail

int main(int argc, char** argv) try {
    const std::string pattern = argc == 5 ? argv[1] : "";
    if (pattern != "ring" && pattern != "wildcard")
        throw commtrail::Error("usage: make-journals ring|wildcard RANKS EVENTS FOLDER");
    constexpr int events_per_round = 6;
    const int ranks = std::stoi(argv[2]);
    const auto rounds = static_cast<uint64_t>(std::stod(argv[3]) / events_per_round / ranks);
    for (int rank = 0; rank < ranks; ++rank)
        commtrail::write_journal(commtrail::TraceFolder(argv[4]), rank, ranks, rounds, pattern == "wildcard");
} catch (const std::exception& error) {
    fmt::print(stderr, "make-journals: {}\n", error.what());
    return 2;
}
