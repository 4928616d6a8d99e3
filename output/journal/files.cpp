#include "output/journal/files.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "output/base/whole_number.hpp"

namespace commtrail::journal {
namespace fs = std::filesystem;

std::optional<uint64_t> Files::segment_of(const fs::path& file) {
    const std::string extension = file.extension();
    if (!extension.starts_with(events_prefix)) return std::nullopt;
    return whole_number<uint64_t>(extension.substr(std::string_view(events_prefix).size()));
}

bool Files::has_name_of_one(const fs::path& file) {
    const std::array extensions{live_extension, definitions_extension, new_definitions_extension,
                                end_extension,  totals_extensions[0],  totals_extensions[1]};
    return segment_of(file) || std::count(extensions.begin(), extensions.end(), file.extension().string()) != 0;
}

std::vector<Files> Files::list(const fs::path& folder) {
    std::map<std::string, std::vector<uint64_t>> found;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        const fs::path& file = entry.path();
        if (file.extension() == live_extension || file.extension() == definitions_extension) {
            found[file.stem()];
        } else if (const std::optional<uint64_t> number = segment_of(file)) {
            found[file.stem()].push_back(*number);
        }
    }
    if (error && fs::is_directory(folder)) throw fs::filesystem_error("cannot read", folder, error);
    std::vector<Files> journals;
    for (auto& [name, numbers] : found) {
        std::sort(numbers.begin(), numbers.end());
        journals.emplace_back(folder, name).segments = std::move(numbers);
    }
    return journals;
}

void Files::mark_end() const {
    if (std::error_code absent; fs::exists(definitions(), absent)) std::ofstream(end_mark()).close();
}

void Files::remove() const {
    std::error_code absent;
    for (const uint64_t segment : segments) fs::remove(events(segment), absent);
    fs::remove_all(workplace(), absent);
    for (const fs::path& file : {totals(0), totals(1), new_definitions(), definitions(), live(), end_mark()})
        fs::remove(file, absent);
}

}  // namespace commtrail::journal
