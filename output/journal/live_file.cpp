#include "output/journal/live_file.hpp"

#include <algorithm>
#include <cstring>

#include "output/base/error.hpp"
#include "output/journal/block_file.hpp"

namespace commtrail::journal {
namespace {

/// The records of a running process are copied, since it will overwrite them. Those of a dead one stay where they are.
class LiveBlock : public BlockStore {
public:
    LiveBlock(std::filesystem::path path, std::optional<std::string> copy)
        : path_(std::move(path)), copy_(std::move(copy)) {}

    std::optional<std::string_view> load(uint64_t offset, const BlockHeader& header,
                                         std::string& buffer) const override {
        if (copy_) return *copy_;
        const std::optional<File> file = File::open_to_read(path_);
        if (!file) return std::nullopt;
        return file->read(offset + sizeof header, header.size, buffer);
    }

private:
    std::filesystem::path path_;
    std::optional<std::string> copy_;
};

bool is_sound(const StreamSection& section) {
    return section.block.magic == BlockHeader::expected_magic && section.block.size <= block_capacity &&
           section.tally_count <= section.tallies.size();
}

/// Empty if the section is damaged.
std::optional<ThreadJournal> read_stream(const File& file, uint64_t offset, bool running) {
    const uint64_t block_offset = offset + offsetof(StreamSection, block);
    const auto section = std::make_unique<StreamSection>();
    std::optional<std::string> copy;
    for (bool settled = false; !settled;) {
        if (!file.read(offset, *section) || !is_sound(*section)) return std::nullopt;
        if (!running) break;
        file.read(offset + sizeof(StreamSection), section->block.size, copy.emplace());
        BlockHeader after;
        if (!file.read(block_offset, after)) return std::nullopt;
        const BlockHeader& before = section->block;
        settled = after.stream == before.stream && after.sequence == before.sequence && after.size >= before.size;
    }
    ThreadJournal thread;
    thread.blocks.push_back({section->block, std::make_shared<LiveBlock>(file.path(), std::move(copy)), block_offset});
    if (section->tallies_at == section->position()) {
        thread.tallies.assign(section->tallies.begin(), section->tallies.begin() + section->tally_count);
        std::erase_if(thread.tallies, [](const PollTally& tally) { return tally.polls == 0; });
    }
    thread.is_alive = true;
    thread.polling = section->polling;
    thread.polling_since = section->polling_since;
    const size_t shown = std::min<size_t>(section->awaited_count, section->awaited.size());
    thread.awaited.assign(section->awaited.data(), section->awaited.data() + shown);
    thread.awaits_more = shown < section->awaited_count;
    return thread;
}

void read_open_handles(const File& file, uint64_t offset, std::vector<OpenHandle>& open_handles) {
    HandleSection section;
    file.read(offset, section);
    std::string buffer;
    const std::string_view slots = file.read(offset, std::min(section.slots * slot_size, section_size), buffer);
    for (size_t at = slot_size; at + slot_size <= slots.size(); at += slot_size) {
        OpenHandle entry;
        std::memcpy(&entry, &slots[at], sizeof entry);
        const bool active = slots[at + offsetof(OpenHandle, active)] != 0;
        std::memcpy(&entry.active, &active, sizeof active);
        const bool is_known = entry.kind <= OpenHandle::Kind::last && entry.operation <= Operation::destroy_handle;
        if (is_known && entry.kind != OpenHandle::Kind::unused) open_handles.push_back(entry);
    }
}

}  // namespace

LiveFile read_live_file(const std::filesystem::path& path, Life life) {
    LiveFile live;
    const std::optional<File> file = File::open_to_read(path);
    if (!file) {
        live.fault = "missing";
        return live;
    }
    if (ProcessSection process; file->read(0, process) && process.kind == SectionKind::process) {
        require_known_version(process.version, path);
        live.stopped.assign(process.stopped.data(), strnlen(process.stopped.data(), process.stopped.size()));
    }
    const uint64_t size = file->size();
    // Backwards, so that the definitions, which come first, are read after the records that use them.
    for (uint64_t index = (size + section_size - 1) / section_size; index-- > 1;) {
        SectionKind kind{};
        file->read(index * section_size, kind);
        if (kind == SectionKind::board) {
            read_open_handles(*file, index * section_size, live.open_handles);
        } else if (kind != SectionKind::unused) {
            std::optional<ThreadJournal> stream = read_stream(*file, index * section_size, life != Life::ended);
            if (!stream) {
                live.fault = "damaged";
            } else if (const Block& block = stream->blocks.back();
                       block.header.stream == BlockHeader::definitions_stream) {
                live.definitions = block;
            } else {
                live.threads[block.header.stream] = std::move(*stream);
            }
        }
    }
    // A process that ran out of room may have left part of a section.
    if (life != Life::running && live.stopped.empty() && (size % section_size != 0 || size < 3 * section_size))
        live.fault = "cut short";
    return live;
}

}  // namespace commtrail::journal
