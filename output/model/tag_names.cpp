#include "output/model/tag_names.hpp"

#include <fcntl.h>

#include <algorithm>

#include "output/base/error.hpp"
#include "output/base/file.hpp"
#include "output/base/labels.hpp"
#include "output/base/whole_number.hpp"

namespace commtrail {
namespace {

constexpr size_t largest_file = 16 << 20;
/// Spreadsheets add the quotes, and empty columns at either side.
constexpr std::string_view separators = " \t,;=:|\"'";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
    return text.substr(0, text.find_last_not_of(separators) + 1);
}

std::optional<int64_t> number_of(std::string_view word) {
    return word.starts_with("0x") ? whole_number<int64_t>(word.substr(2), 16) : whole_number<int64_t>(word);
}

std::optional<std::pair<int64_t, std::string_view>> parse_row(std::string_view row) {
    const size_t first_gap = row.find_first_of(separators);
    if (first_gap == std::string_view::npos) return std::nullopt;
    if (const auto tag = number_of(row.substr(0, first_gap))) {
        std::string_view name = trimmed(row.substr(first_gap));
        // Two numbers may be one, written as 1,200.
        if (number_of(name.substr(0, name.find_first_of(separators)))) return std::pair(int64_t{-1}, name);
        // A table may have further columns.
        const char after = name.data()[-1] == '"' ? '"' : row[first_gap];
        return std::pair(*tag, after == ' ' ? name : trimmed(name.substr(0, name.find(after))));
    }
    const size_t last_gap = row.find_last_of(separators);
    if (const auto tag = number_of(row.substr(last_gap + 1))) return std::pair(*tag, trimmed(row.substr(0, last_gap)));
    return std::nullopt;
}

}  // namespace

std::map<Tag, std::string> parse_tag_names(std::string_view text, const std::string& file_name) {
    if (text.find('\0') != std::string_view::npos) throw Error("{} is not plain text; save it as UTF-8", file_name);
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    std::map<Tag, std::string> names;
    bool tag_comes_first = false;
    for (size_t line = 1; !text.empty(); ++line) {
        const size_t end = std::min(text.find_first_of("\r\n"), text.size());
        const std::string_view row = trimmed(text.substr(0, end));
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
        if (row.empty() || row.starts_with('#')) continue;
        const auto parsed = parse_row(row);
        if (!parsed && names.empty()) continue;
        if (!parsed || parsed->first < 0 || parsed->first > INT32_MAX) {
            throw Error("{}:{}: '{}' is not a tag and a name, such as '7 Solution'", file_name, line, printable(row));
        }
        // What came before the first row that starts with its tag was a title, though it ended in a number.
        if (parsed->second.data() != row.data() && !std::exchange(tag_comes_first, true) && names.size() == 1)
            names.clear();
        const auto [known, is_new] = names.try_emplace(static_cast<Tag>(parsed->first), parsed->second);
        if (!is_new && known->second != parsed->second) {
            throw Error("{}:{}: tag {} is already named '{}'", file_name, line, parsed->first,
                        printable(known->second));
        }
    }
    if (names.empty()) throw Error("{} names no tag; it needs lines such as '7 Solution'", file_name);
    return names;
}

std::map<Tag, std::string> read_tag_names(const std::filesystem::path& path) {
    const File file(path, O_RDONLY);
    if (file.size() > largest_file) throw Error("{} is larger than a list of tag names may be, 16 MiB", path.string());
    std::string buffer;
    return parse_tag_names(file.read(0, file.size(), buffer), path.string());
}

}  // namespace commtrail
