#include "output/journal/writer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstring>

#include "output/base/error.hpp"
#include "output/journal/block_file.hpp"
#include "output/journal/dropping.hpp"

namespace commtrail::journal {
namespace {

/// A reader that wants only the end of a journal need look no further back than a segment or two.
constexpr uint64_t largest_segment = 64 << 20;
constexpr int create_new = O_RDWR | O_CREAT | O_EXCL;

std::string_view records_after(const BlockHeader& header, uint32_t size) {
    return {reinterpret_cast<const char*>(&header + 1), size};
}

/// The handles that the current blocks name. Other threads go on writing, but what they have published stays.
HandleSet handles_named_in(const std::vector<void*>& sections) {
    HandleSet named;
    for (void* section : sections) {
        if (std::atomic_ref(*static_cast<SectionKind*>(section)).load(std::memory_order_acquire) != SectionKind::stream)
            continue;
        BlockHeader& block = static_cast<StreamSection*>(section)->block;
        if (block.stream == BlockHeader::definitions_stream || block.stream == BlockHeader::samples_stream) continue;
        named.insert_named_in(records_after(block, std::atomic_ref(block.size).load(std::memory_order_acquire)));
    }
    return named;
}

}  // namespace

struct Writer::Packing {
    Columns columns;
    std::string frames;
    Totals totals{Totals::Peers::left_out};
};

Writer::Writer(Files files, Options options)
    : files_(std::move(files)),
      trace_folder_(files_.folder().parent_path()),
      options_(std::move(options)),
      space_(options_.reserve),
      packing_(options_.packs ? std::make_unique<Packing>() : nullptr) {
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
    make_room(section_size);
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

void Writer::append_definitions(const BlockHeader& header, std::string_view records) {
    make_room(sizeof header + records.size());
    append_block(definitions_file_, header, records, space_);
    definition_bytes_ += sizeof header + records.size();
    if (dropper_) dropper_->learn(records);
    if (packing_) packing_->totals.learn(records);
}

void Writer::append_events(const BlockHeader& header, std::string_view stored) {
    const uint64_t bytes = sizeof header + stored.size();
    make_room(bytes, bytes);
    segments_.back().size += bytes;
    segment_bytes_ += bytes;
    append_block(events_file_, header, stored, space_);
}

void Writer::spill_definitions() {
    BlockHeader& block = definitions_->block;
    if (block.size == 0) return;
    const QuietSignals held(true);
    append_definitions(block, records_after(block, block.size));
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
        append_definitions(own_block, record);
        publish(definitions_->block.sequence, own_block.sequence + 1);
    });
}

void Writer::identify(const Identity& identity) {
    define(Defines::identity, identity);
    guarded([&] {
        if (packing_ && identity.finished) {
            const QuietSignals held(true);
            for (const BlockOfTotals& block : packing_->totals.blocks()) define(Defines::final_totals, block);
        }
        spill_definitions();
    });
}

void Writer::set_limit(const Limit& limit) {
    const ReentrantLock lock(owner_);
    budget_ = limit.journal;
    define(Defines::limit, limit);
}

uint64_t Writer::room_for_events() const {
    if (budget_ == 0) return UINT64_MAX;
    // Where handles are a large part of the definitions, their file may have to be written again without the freed
    // ones.
    const uint64_t copies = handles_ * Dropper::bytes_per_handle > definition_bytes_ / 4 ? 2 : 1;
    const uint64_t totals = dropper_ ? dropper_->bytes() : 0;
    const uint64_t growth_of_totals = budget_ / 16;
    const uint64_t others = sections_.size() * section_size + copies * definition_bytes_ + totals + growth_of_totals;
    // Those cannot be dropped. If they alone fill the budget, storing the totals must not become the main work.
    return std::max({budget_ - std::min(budget_, others), uint64_t{4} * block_size(), totals / 2});
}

void Writer::make_room(uint64_t bytes, uint64_t event_bytes) {
    const uint64_t room = room_for_events();
    const uint64_t segment_size = std::min(room / 3, largest_segment);
    const bool is_full = segments_.back().size != 0 && segments_.back().size + event_bytes > segment_size;
    if (!is_full && (segment_bytes_ == 0 || segment_bytes_ + bytes <= room)) return;
    const QuietSignals held(true);
    find_files();
    events_file_ = {};  // Closed first, in case the program has used up all other descriptors.
    const uint64_t next = segments_.back().number + 1;
    drop_segments(room - std::min(room, std::max(bytes, segment_size)));
    events_file_ = File(files_.events(next), create_new);
    segments_.push_back({next});
}

void Writer::drop_segments(uint64_t bytes_to_keep) {
    if (segment_bytes_ <= bytes_to_keep) return;
    if (!dropper_) {
        dropper_ = std::make_unique<Dropper>(files_);
        options_.on_first_drop();
    }
    auto first_kept = segments_.begin();
    while (segment_bytes_ > bytes_to_keep) segment_bytes_ -= first_kept++->size;
    dropper_->drop(files_, segments_.front().number, std::prev(first_kept)->number + 1, space_);
    segments_.erase(segments_.begin(), first_kept);
    if (!dropper_->should_shrink_definitions(definition_bytes_)) return;
    definitions_file_ = {};
    definitions_file_ =
        dropper_->shrink_definitions(files(), handles_named_in(sections_), definitions_->block.sequence - 1, space_);
    definition_bytes_ = definitions_file_.size();
}

// A signal handler that calls MPI meanwhile spills the same block again, and readers take the first of the two.
bool Writer::spill(const BlockHeader& header, const void* records) {
    const auto work = [&] {
        spill_definitions();  // Spilled events never depend on the live file.
        const std::string_view stored(static_cast<const char*>(records), header.size);
        if (!packing_) return append_events(header, stored);
        const QuietSignals held(true);
        if (header.stream != BlockHeader::samples_stream) packing_->totals.add(header, stored);
        packing_->frames.clear();
        packing_->columns.compress(stored, packing_->frames);
        BlockHeader packed = header;
        packed.packed_size = static_cast<uint32_t>(packing_->frames.size());
        append_events(packed, packing_->frames);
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
        for (const uint64_t turn : {0, 1}) {
            if (dropper_ && std::filesystem::exists(files_.totals(turn)))
                std::filesystem::rename(files_.totals(turn), moved.totals(turn));
        }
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

void Writer::beat() {
    const ReentrantLock lock(owner_);
    futimens(definitions_file_.checked_descriptor(), nullptr);
}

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
