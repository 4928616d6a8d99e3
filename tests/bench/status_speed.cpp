// How long `commtrail status` takes on synthetic journals: a few long ones, and those of many ranks.
#include <fmt/core.h>

#include <chrono>

#include "tests/unit/journal_maker.hpp"
#include "tools/status/status.hpp"

namespace commtrail {
namespace {

/// A ring exchange that ends in a deadlock.
void measure(int32_t ranks, uint64_t rounds) {
    const TemporaryFolder folder;
    for (int32_t rank = 0; rank < ranks; ++rank) {
        JournalMaker maker(folder, rank, ranks);
        const Rank next{(rank + 1) % ranks};
        for (uint64_t round = 0, now = 1; round <= rounds; ++round) {
            if (round < rounds) {
                maker.stream.enter(JournalMaker::send, {now += 900});
                maker.stream.put(event::Send{CommId{0}, Rank{(rank + ranks - 1) % ranks}, Tag{3}, {}, {800}});
                maker.stream.leave({now += 300});
            }
            maker.stream.enter(JournalMaker::receive, {now += 200});
            maker.stream.put(journal::record::Expect{CommId{0}, next, Tag{3}});
            if (round == rounds) break;
            maker.stream.set_time({now += 700});
            maker.stream.put(event::Receive{CommId{0}, next, Tag{3}, {800}});
            maker.stream.put(journal::record::LeaveNow{});
        }
    }
    uint64_t bytes = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder.journals())) bytes += file.file_size();
    const auto start = std::chrono::steady_clock::now();
    const Status status = read_status(folder);
    const std::string text = status_text(status);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    fmt::print("status of {} ranks, {:.1f} GB of journal: {:.2f} s, {} lines, {} ranks deadlocked\n", ranks,
               static_cast<double>(bytes) / 1e9, taken.count(), std::count(text.begin(), text.end(), '\n'),
               status.deadlock.size());
}

}  // namespace
}  // namespace commtrail

int main() {
    commtrail::measure(4, 20'000'000);
    commtrail::measure(512, 150'000);
    commtrail::measure(10'000, 500);
}
