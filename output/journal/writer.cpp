#include "output/journal/writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <cstring>

#include "output/base/error.hpp"

namespace commtrail::journal {
namespace {

/// A reader that wants only the end of a journal need look no further back than a segment or two.
constexpr uint64_t largest_segment = 64 << 20;
constexpr int create_new = O_RDWR | O_CREAT | O_EXCL;

}  // namespace

uint64_t checksum_of(const BlockHeader& header, std::string_view stored) {
    constexpr size_t start = offsetof(BlockHeader, stream);
    const uint64_t seed = XXH3_64bits(reinterpret_cast<const char*>(&header) + start, sizeof header - start);
    return XXH3_64bits_withSeed(stored.data(), stored.size(), seed);
}

Writer::Writer(Files files, Options options)
    : files_(std::move(files)),
      trace_folder_(files_.folder().parent_path()),
      options_(std::move(options)),
      space_(options_.reserve) {
    const QuietSignals quiet;
    try {
        live_ = File(files_.live(), create_new);
        live_.try_lock();
        definitions_file_ = File(files_.definitions(), create_new);
        events_file_ = File(files_.events(0), create_new);
        segments_.emplace_back();
        process_ = new (add_section()) ProcessSection;
        definitions_ = new (add_section()) StreamSection{.block = {.stream = BlockHeader::definitions_stream}};
    } catch (const Error&) {
        files_.remove();
        throw;
    }
}

Writer::~Writer() {
    for (void* section : sections_) munmap(section, section_size);
}

size_t Writer::block_size() const {
    // A budget is kept in whole blocks, and a block grows tenfold in OTF2.
    return options_.budget == 0 ? largest_block : std::clamp<size_t>(options_.budget / 128, 4096, largest_block);
}

bool Writer::guarded(const std::function<void()>& work) {
    bool goes_on = false;
    auto run = [&] { goes_on = guarded_here(work); };
    options_.call([](void* argument) { (*static_cast<decltype(run)*>(argument))(); }, &run);
    return goes_on;
}

bool Writer::guarded_here(const std::function<void()>& work) {
    const QuietSignals quiet;
    const ReentrantLock lock(owner_);
    if (stopped_) return false;
    try {
        work();
    } catch (const std::exception& error) {
        const QuietSignals held(true);
        stopped_ = true;
        std::strncpy(process_->stopped.data(), error.what(), process_->stopped.size() - 1);
        options_.on_stop(error.what());
    }
    return !stopped_;
}

void* Writer::add_section() {
    const QuietSignals held(true);
    const uint64_t offset = sections_.size() * section_size;
    space_.require(live_, section_size);
    // Allocated blocks cannot raise SIGBUS on a full disk.
    live_.allocate(offset, section_size);
    void* section = mmap(nullptr, section_size, PROT_READ | PROT_WRITE, MAP_SHARED, live_.checked_descriptor(),
                         static_cast<off_t>(offset));
    if (section == MAP_FAILED && errno != ENOMEM)
        throw MappingRefused("cannot map {}: {}", live_.path().string(), std::strerror(errno));
    if (section == MAP_FAILED) live_.fail("map");
    // A child that kept the mapping would keep the lock too.
    madvise(section, section_size, MADV_DONTFORK);
    return sections_.emplace_back(section);
}

StreamSection* Writer::add_stream() {
    void* section = nullptr;
    guarded([&] { section = add_section(); });
    return static_cast<StreamSection*>(section);
}

void* Writer::add_slot() {
    const ReentrantLock lock(owner_);
    const bool is_full = handle_section_ == nullptr || handle_section_->slots == section_size / slot_size;
    if (is_full && !guarded([&] { handle_section_ = new (add_section()) HandleSection; }))
        return new uint64_t[slot_size / 8]();
    return reinterpret_cast<char*>(handle_section_) + slot_size * handle_section_->slots++;
}

void Writer::append(File& file, BlockHeader header, const void* records) {
    const std::string_view stored(static_cast<const char*>(records), header.size);
    header.checksum = checksum_of(header, stored);
    space_.require(file, sizeof header + header.size);
    file.append(bytes_of(header), stored);
}

void Writer::spill_definitions() {
    BlockHeader& block = definitions_->block;
    if (block.size == 0) return;
    const QuietSignals held(true);
    append(definitions_file_, block, &block + 1);
    publish(block.size, 0);
    publish(block.sequence, block.sequence + 1);
}

bool Writer::put_definition(std::string_view record) {
    BlockHeader& block = definitions_->block;
    if (stopped_ || block.size + record.size() > block_capacity) return false;
    std::memcpy(reinterpret_cast<char*>(&block + 1) + block.size, record.data(), record.size());
    publish(block.size, static_cast<uint32_t>(block.size + record.size()));
    return true;
}

void Writer::define_after_spilling(std::string_view record) {
    guarded([&] {
        const QuietSignals held(true);
        spill_definitions();
        if (put_definition(record)) return;
        BlockHeader own_block = definitions_->block;
        own_block.size = static_cast<uint32_t>(record.size());
        append(definitions_file_, own_block, record.data());
        publish(definitions_->block.sequence, own_block.sequence + 1);
    });
}

void Writer::identify(const Identity& identity) {
    define(Defines::identity, identity);
    guarded([&] { spill_definitions(); });
}

void Writer::make_room_in_segments(uint64_t bytes) {
    const uint64_t budget = options_.budget;
    if (segments_.back().size + bytes > (budget == 0 ? largest_segment : std::min(budget / 8, largest_segment))) {
        const QuietSignals held(true);
        find_files();
        events_file_ = {};  // Closed first, in case the program has used up all other descriptors.
        events_file_ = File(files_.events(segments_.back().number + 1), create_new);
        segments_.push_back({segments_.back().number + 1});
    }
    segments_.back().size += bytes;
    segment_bytes_ += bytes;
    while (budget != 0 && segments_.size() > 2 && segment_bytes_ + sections_.size() * section_size > budget) {
        const QuietSignals held(true);
        find_files();
        std::filesystem::remove(files_.events(segments_.front().number));
        segment_bytes_ -= segments_.front().size;
        segments_.pop_front();
    }
}

// A signal handler that calls MPI meanwhile spills the same block again, and readers take the first of the two.
bool Writer::spill(const BlockHeader& header, const void* records) {
    const auto work = [&] {
        spill_definitions();  // Spilled events never depend on the live file.
        make_room_in_segments(sizeof header + header.size);
        append(events_file_, header, records);
    };
    return guarded(std::ref(work));  // By reference, so that nothing is allocated.
}

void Writer::move_to(const std::filesystem::path& folder) {
    guarded([&] {
        const QuietSignals held(true);
        find_files();
        const Files moved(folder, files_.name());
        std::filesystem::rename(files_.live(), moved.live());
        std::filesystem::rename(files_.definitions(), moved.definitions());
        for (const Segment& each : segments_)
            std::filesystem::rename(files_.events(each.number), moved.events(each.number));
        files_ = moved;
        trace_folder_ = HeldFolder(folder.parent_path());
    });
}

Files Writer::files() {
    const ReentrantLock lock(owner_);
    Files listed(trace_folder_.find() / files_.folder().filename(), files_.name());
    listed.segments.clear();
    for (const Segment& segment : segments_) listed.segments.push_back(segment.number);
    return listed;
}

void Writer::find_files() {
    files_ = files();
    if (!std::filesystem::exists(files_.live()))
        throw Error("the journals in {} were deleted", trace_folder_.name().string());
}

void Writer::beat() const { futimens(definitions_file_.checked_descriptor(), nullptr); }

void Writer::mark_end() {
    files().mark_end();
    live_.unlock();
}

void Writer::abandon() {
    live_ = {};
    definitions_file_ = {};
    events_file_ = {};
}

}  // namespace commtrail::journal
