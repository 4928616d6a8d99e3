// Puts the fuzzer's bytes into a sound journal, where no checksum keeps them from the reader, and reads it all.
#include <fstream>

#include "output/base/error.hpp"
#include "output/merge/journal_trace.hpp"
#include "tests/unit/journal_maker.hpp"
#include "tools/status/status.hpp"

namespace commtrail {
namespace {

using namespace journal;

void require(bool holds) {
    if (!holds) __builtin_trap();
}

void overwrite(const std::filesystem::path& path, size_t offset, std::string_view bytes) {
    std::fstream(path).seekp(static_cast<std::streamoff>(offset)).write(bytes.data(), std::ssize(bytes));
}

void plant(const TraceFolder& folder, uint8_t place, std::string_view bytes) {
    {
        JournalMaker maker(folder, 0, 2);
        new (maker.writer.add_slot()) OpenHandle{.kind = OpenHandle::Kind::comm, .comm = CommId{0}};
        maker.stream.enter(JournalMaker::receive, {5});
    }
    const Files files(folder.journals(), "rank-0");
    const auto as_block_of = [&](size_t section) {
        const size_t header = section * section_size + offsetof(StreamSection, block);
        overwrite(files.live(), header + offsetof(BlockHeader, size), bytes_of(static_cast<uint32_t>(bytes.size())));
        overwrite(files.live(), header + sizeof(BlockHeader), bytes);
    };
    const size_t stream = 2 * section_size;
    switch (place % 8) {
        case 0: return as_block_of(1);
        case 1: return overwrite(files.live(), stream + sizeof(SectionKind), bytes);
        case 2: return overwrite(files.live(), stream + offsetof(StreamSection, block), bytes);
        case 3: return overwrite(files.live(), 3 * section_size + sizeof(SectionKind), bytes);
        case 4: return overwrite(files.events(0), 0, bytes);
        default: return as_block_of(2);
    }
}

void read_all(const TraceFolder& folder) {
    JournalTrace trace(folder, {});
    trace.definitions().locations.for_each([&](LocationId location, const Location&) {
        Ticks before;
        std::vector<RegionId> open;
        for_each_event(trace, location, [&](const Event& event) {
            require(std::exchange(before, event.time) <= event.time);
            if (const auto* enter = std::get_if<event::Enter>(&event.body))
                require(trace.definitions().regions.contains(open.emplace_back(enter->region)));
            if (const auto* leave = std::get_if<event::Leave>(&event.body)) {
                require(!open.empty() && open.back() == leave->region);
                open.pop_back();
            }
        });
        require(open.empty());
    });
    status_text(read_status(folder));
}

}  // namespace
}  // namespace commtrail

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    if (size == 0) return 0;
    const commtrail::TemporaryFolder folder;
    commtrail::plant(folder, data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
    try {
        commtrail::read_all(folder);
    } catch (const commtrail::Error&) {
        return 0;  // A clear refusal is a right answer.
    }
    return 0;
}
