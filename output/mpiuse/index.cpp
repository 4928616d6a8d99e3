#include "output/mpiuse/index.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "output/base/error.hpp"

namespace commtrail::mpiuse {

Files Files::on_disk(const std::vector<std::string>& paths) {
    return {paths, [paths](uint32_t file) {
                const std::string& path = paths[file];
                if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
                    throw Error("{} is not a regular file, which a log must be: every rank reads it", path);
                }
                auto input = std::make_unique<std::ifstream>(path, std::ios::binary);
                if (!*input) throw Error("cannot open {}: {}", path, std::strerror(errno));
                return input;
            }};
}

void add_to_index(const Files& files, uint32_t file, Index& index) {
    constexpr size_t most_subtypes = 100'000;
    const std::unique_ptr<std::istream> input = files.open(file);
    RowReader rows(*input, files.names[file]);
    std::map<std::pair<WorldRank, int32_t>, Section> sections;
    while (const std::optional<Row> row = rows.next()) {
        Section& section = sections[{row->rank, row->step}];
        if (section.rows++ == 0) section = {row->rank, row->step, file, 0, rows.position(), 0, 1, 0};
        section.last_line = rows.position().line;
        section.ranks = std::max({section.ranks, raw(row->rank) + 1, raw(row->peer) + 1});
        section.length = std::max(section.length, row->since_step);
        if (index.subtypes.contains(row->subtype)) continue;
        index.subtypes.emplace(row->subtype, row->subtype_number);
        if (index.subtypes.size() > most_subtypes) {
            throw Error("{}:{}: more than {} subtypes", files.names[file], rows.position().line, most_subtypes);
        }
    }
    for (const auto& [key, section] : sections) index.sections.push_back(section);
    index.stated_ranks = std::max(index.stated_ranks, rows.stated_ranks());
    index.stated_tick_rate = std::max(index.stated_tick_rate, rows.stated_tick_rate());
}

}  // namespace commtrail::mpiuse
