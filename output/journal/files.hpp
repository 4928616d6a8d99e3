// The names of a journal's files.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace commtrail::journal {

class Files {
public:
    Files(std::filesystem::path folder, std::string name) : folder_(std::move(folder)), name_(std::move(name)) {}
    /// All journals in `folder`, sorted by name. None if there is no such folder.
    static std::vector<Files> list(const std::filesystem::path& folder);
    /// Whether `file` is named like a file of a journal.
    static bool has_name_of_one(const std::filesystem::path& file);

    const std::string& name() const { return name_; }
    const std::filesystem::path& folder() const { return folder_; }
    std::filesystem::path live() const { return folder_ / (name_ + live_extension); }
    std::filesystem::path definitions() const { return folder_ / (name_ + definitions_extension); }
    std::filesystem::path events(uint64_t segment) const {
        return folder_ / (name_ + events_prefix + std::to_string(segment));
    }
    /// The sums of the segments that were deleted. `turn` is 0 or 1.
    std::filesystem::path totals(uint64_t turn) const { return folder_ / (name_ + totals_extensions.at(turn)); }
    /// Replaces the definitions once it is whole.
    std::filesystem::path new_definitions() const { return folder_ / (name_ + new_definitions_extension); }
    /// An empty file that proves to any host that the journal's process will write no more.
    std::filesystem::path end_mark() const { return folder_ / (name_ + end_extension); }
    /// A folder for what is made of the journal on its way to a collector.
    std::filesystem::path workplace() const { return folder_ / (name_ + ".converted"); }

    /// The event segments that were there when the folder was listed, in order.
    std::vector<uint64_t> segments{0};

    /// Creates the end mark, if it can.
    void mark_end() const;
    /// Deletes what exists of them.
    void remove() const;

private:
    static constexpr const char* live_extension = ".live";
    static constexpr const char* definitions_extension = ".definitions";
    static constexpr const char* new_definitions_extension = ".definitions-new";
    static constexpr std::array totals_extensions{".totals-0", ".totals-1"};
    static constexpr const char* end_extension = ".ended";
    static constexpr const char* events_prefix = ".events-";
    static std::optional<uint64_t> segment_of(const std::filesystem::path& file);

    std::filesystem::path folder_;
    std::string name_;
};

}  // namespace commtrail::journal
