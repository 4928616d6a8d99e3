#include "output/otf2/reader.hpp"

#include "output/base/error.hpp"
#include "output/otf2/local_definitions.hpp"
#include "output/otf2/location_reader.hpp"
#include "output/otf2/records.hpp"
#include "output/otf2/samples.hpp"

namespace commtrail::otf2 {
namespace {

class Archive final : public Trace {
public:
    explicit Archive(const std::filesystem::path& anchor) : catalogue_(anchor) {
        if (!catalogue_.keeps_conventions) measure_timeline();
    }

    const Definitions& definitions() const override { return catalogue_.definitions; }

    std::unique_ptr<EventReader> events(LocationId location) override {
        if (is_empty(location)) return std::make_unique<NoEvents>();
        return std::make_unique<LocationReader>(catalogue_, location, flaws_, [this, location](Process found) {
            const std::lock_guard lock(processes_mutex_);
            Process& process = catalogue_.definitions.processes[definitions().locations[location].rank];
            if (process.program != NameId::none) return;
            found.host = process.host;
            process = std::move(found);
        });
    }

    std::shared_ptr<SampleReader> samples(WorldRank rank) override {
        return definitions().samples.contains(rank) ? read_samples(catalogue_, rank) : nullptr;
    }

    std::vector<std::string> flaws() const override {
        std::vector<std::string> all = flaws_.sentences();
        all.insert(all.end(), catalogue_.flaws.begin(), catalogue_.flaws.end());
        return all;
    }

private:
    bool is_empty(LocationId location) const {
        return !catalogue_.locations[location].has_events && !exists(catalogue_.file_of(location, ".evt"));
    }

    /// The bounds that other tools declare need not hold their events, or be there at all.
    void measure_timeline() {
        Ticks begin{UINT64_MAX};
        Ticks end{};
        definitions().locations.for_each([&](LocationId location, const Location&) {
            if (is_empty(location)) return;
            constexpr size_t buffer_bytes = 64 << 10;
            LocalDefinitions clock(catalogue_.file_of(location, ".def"), catalogue_.definition_chunk_bytes);
            RecordFile file(catalogue_.file_of(location, ".evt"), RecordFile::Content::events,
                            catalogue_.event_chunk_bytes, buffer_bytes);
            RecordType type{};
            Fields fields;
            if (!file.next(type, fields)) return;
            uint64_t last = file.time();
            begin = std::min(begin, Ticks{clock.global_time(last)});
            for (file.skip_to_last_chunk(); file.next(type, fields);) last = std::max(last, file.time());
            end = std::max(end, Ticks{clock.global_time(last)});
        });
        if (begin > end) return;
        catalogue_.definitions.timeline.begin = begin;
        catalogue_.definitions.timeline.end = end;
    }

    Catalogue catalogue_;
    Flaws flaws_;
    std::mutex processes_mutex_;
};

}  // namespace

std::unique_ptr<Trace> open_archive(const std::filesystem::path& anchor) { return std::make_unique<Archive>(anchor); }

std::filesystem::path find_anchor(const std::filesystem::path& path) {
    const auto is_anchor = [](const std::filesystem::path& file) {
        std::error_code unreadable;
        return file.extension() == ".otf2" && is_regular_file(file, unreadable);
    };
    if (is_anchor(path)) return path;
    if (is_anchor(path / "traces.otf2")) return path / "traces.otf2";
    std::filesystem::path found;
    std::error_code no_folder;
    for (const auto& entry : std::filesystem::directory_iterator(path, no_folder)) {
        if (!is_anchor(entry.path())) continue;
        if (!found.empty()) throw Error("{} holds several traces: name one .otf2 file", path.string());
        found = entry.path();
    }
    return found;
}

}  // namespace commtrail::otf2
