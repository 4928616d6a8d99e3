#include "tools/replay/plan/input.hpp"

#include <algorithm>

#include "output/base/error.hpp"
#include "output/convert/open_trace.hpp"
#include "output/pack/pack_trace.hpp"
#include "output/pack/scattering.hpp"

namespace commtrail::replay {
namespace {

namespace fs = std::filesystem;

/// The logs that `paths` stand for, or none if they name a trace.
std::vector<std::string> logs_in(const std::vector<std::string>& paths) {
    std::vector<std::string> logs;
    for (const std::string& path : paths) {
        const size_t before = logs.size();
        if (!fs::is_directory(path)) {
            if (fs::path(path).extension() != ".otf2") logs.push_back(path);
        } else if (!fs::exists(fs::path(path) / "traces.otf2")) {
            for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
                const fs::path& file = entry.path();
                if (file.filename().string().starts_with("mpiuse") && file.extension() == ".dat") logs.push_back(file);
            }
            std::sort(logs.begin() + static_cast<ptrdiff_t>(before), logs.end());
        }
        if (logs.size() == before && paths.size() > 1) throw Error("{} is no log: give one trace, or only logs", path);
    }
    return logs;
}

std::unique_ptr<Trace> open_recorded_trace(ReplayTeam& team, const std::string& path) {
    std::unique_ptr<Trace> trace;
    team.attempt([&] { trace = open_trace(path); });
    return trace;
}

/// The ranks divide the files among them, and tell each other where in them each rank's rows are.
mpiuse::Index index_together(ReplayTeam& team, const mpiuse::Files& files) {
    mpiuse::Index index;
    team.attempt([&] {
        for (auto file = static_cast<size_t>(raw(team.rank())); file < files.names.size(); file += team.size()) {
            add_to_index(files, static_cast<uint32_t>(file), index);
        }
    });
    index.sections = team.share(index.sections);
    std::vector<std::string> words;
    std::vector<int32_t> numbers;
    for (const auto& [word, number] : std::exchange(index.subtypes, {})) {
        words.push_back(word);
        numbers.push_back(number);
    }
    words = team.share(words);
    numbers = team.share(numbers);
    for (size_t i = 0; i < words.size(); ++i) index.subtypes.emplace(words[i], numbers[i]);
    index.stated_ranks = static_cast<int32_t>(team.combined(ReplayTeam::Combine::most, index.stated_ranks));
    index.stated_tick_rate =
        static_cast<uint64_t>(team.combined(ReplayTeam::Combine::most, static_cast<int64_t>(index.stated_tick_rate)));
    return index;
}

}  // namespace

Input open_input(ReplayTeam& team, const std::vector<std::string>& paths, uint64_t ticks_per_second) {
    std::unique_ptr<Trace> packs;
    team.attempt([&] {
        packs = paths.size() == 1 ? pack::open_together(team.tree(), TraceFolder::named_by(paths[0])) : nullptr;
    });
    std::vector<std::string> logs;
    if (!packs) team.attempt([&] { logs = logs_in(paths); });
    if (!team.any(!logs.empty())) {
        if (ticks_per_second != 0) throw Refusal{"--tick-rate is for mpiuse logs; a trace has its own"};
        return {packs ? std::move(packs) : open_recorded_trace(team, paths.front())};
    }
    if (team.any(logs.empty())) throw Refusal{fmt::format("not all ranks can see {}", paths.front())};
    const mpiuse::Files files = mpiuse::Files::on_disk(logs);
    mpiuse::Index index = index_together(team, files);
    std::unique_ptr<mpiuse::Log> log;
    team.attempt([&] { log = std::make_unique<mpiuse::Log>(files, std::move(index), ticks_per_second); });
    const mpiuse::Log* as_log = log.get();
    return {std::move(log), as_log};
}

bool has_threads(const std::vector<std::string>& paths) {
    try {
        // A rank that cannot see packs still gets its part from a collector.
        if (!fs::exists(paths.front())) return true;
        if (const auto folder = TraceFolder::named_by(paths.front()); fs::exists(folder.pack_index()))
            return pack::has_threads(folder);
        if (!logs_in(paths).empty()) return false;
        const std::unique_ptr<Trace> trace = open_trace(paths.front());
        const auto& locations = trace->definitions().locations;
        return std::any_of(locations.begin(), locations.end(), [](const Location& each) { return each.thread > 0; });
    } catch (const std::exception&) {
        return false;  // open_input reports it, once for all ranks.
    }
}

}  // namespace commtrail::replay
