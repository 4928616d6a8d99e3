#include "output/journal/files.hpp"

#include <algorithm>
#include <map>

#include "output/base/file.hpp"
#include "output/base/whole_number.hpp"

namespace commtrail::journal {
namespace fs = std::filesystem;

std::optional<uint64_t> Files::segment_of(const fs::path& file) {
    const std::string extension = file.extension();
    if (!extension.starts_with(events_prefix)) return std::nullopt;
    return whole_number<uint64_t>(extension.substr(std::string_view(events_prefix).size()));
}

bool Files::has_name_of_one(const fs::path& file) {
    return segment_of(file) || file.extension() == live_extension || file.extension() == definitions_extension;
}

std::vector<Files> Files::list(const fs::path& folder) {
    std::map<std::string, std::vector<uint64_t>> found;
    if (!fs::is_directory(folder)) return {};
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (const std::optional<uint64_t> number = segment_of(entry)) {
            found[entry.path().stem()].push_back(*number);
        } else if (has_name_of_one(entry)) {
            found[entry.path().stem()];
        }
    }
    std::vector<Files> journals;
    for (auto& [name, numbers] : found) {
        std::sort(numbers.begin(), numbers.end());
        journals.emplace_back(folder, name).segments = std::move(numbers);
    }
    return journals;
}

void Files::remove() const {
    std::error_code absent;
    for (const uint64_t segment : segments) fs::remove(events(segment), absent);
    fs::remove_all(workplace(), absent);
    fs::remove(definitions(), absent);
    fs::remove(live(), absent);
}

bool any_is_locked(const std::vector<Files>& journals) {
    return std::any_of(journals.begin(), journals.end(), [](const Files& files) {
        const std::optional<File> live = File::open_to_read(files.live());
        return live && live->is_locked().value_or(false);
    });
}

}  // namespace commtrail::journal
