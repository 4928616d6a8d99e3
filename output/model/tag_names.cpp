#include "output/model/tag_names.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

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

std::string_view first_word(std::string_view text) { return text.substr(0, text.find_first_of(separators)); }
std::string_view last_word(std::string_view text) { return text.substr(text.find_last_of(separators) + 1); }

/// A line that is neither blank nor a comment.
struct Row {
    size_t line = 0;
    std::string_view text;
    std::optional<int64_t> tag{};
    std::string_view name{};
    bool starts_with_tag = false;
};

Row parse_row(size_t line, std::string_view text) {
    const size_t gap = first_word(text).size();
    if (const auto tag = number_of(text.substr(0, gap))) {
        const std::string_view rest = trimmed(text.substr(gap));
        if (rest.empty()) return {line, text, tag, rest, true};
        // A table may have further columns.
        const char after = rest.data()[-1] == '"' ? '"' : text[gap];
        return {line, text, tag, after == ' ' ? rest : trimmed(rest.substr(0, rest.find(after))), true};
    }
    const std::string_view last = last_word(text);
    return {line, text, number_of(last), trimmed(text.substr(0, text.size() - last.size()))};
}

std::vector<Row> rows_of(std::string_view text) {
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    std::vector<Row> rows;
    for (size_t line = 1; !text.empty(); ++line) {
        const size_t end = std::min(text.find_first_of("\r\n"), text.size());
        const std::string_view row = trimmed(text.substr(0, end));
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
        if (!row.empty() && !row.starts_with('#')) rows.push_back(parse_row(line, row));
    }
    return rows;
}

/// Such as `O`, `l2`, `7a` or `7Halo`, but not a date or `3D`.
bool looks_like_a_tag(std::string_view word) {
    if (word.find_first_not_of("0123456789OoIl") == std::string_view::npos) return true;
    return word[0] >= '0' && word[0] <= '9' && !word.ends_with('D') &&
           word.find_first_of("-/") == std::string_view::npos;
}

bool is_header(const Row& row) {
    const std::string text(row.text);
    return !row.tag && strcasestr(text.c_str(), "tag") != nullptr && strcasestr(text.c_str(), "name") != nullptr;
}

bool has_columns(std::string_view text) { return text.find_first_of(",;=|\t") != std::string_view::npos; }

/// Whether `row`, which has a number, is a title such as `Tags of run 7`. Only the row below it can tell.
bool is_title(const Row& row, const Row& below) {
    if (row.starts_with_tag) return false;
    return is_header(below) || (below.starts_with_tag && !has_columns(row.text.substr(row.name.size())));
}

/// Empty if `row` is a tag and a name.
std::string fault_of(const Row& row) {
    if (!row.tag) return "has no tag: neither its first nor its last word is a whole number";
    if (row.name.empty()) return "has a tag but no name";
    if (*row.tag < 0 || *row.tag > INT32_MAX) return fmt::format("has a tag that is not from 0 to {}", INT32_MAX);
    if (row.starts_with_tag && number_of(first_word(row.name)))
        return "starts with two numbers; write the tag without separators, and start the name with a letter";
    return {};
}

}  // namespace

std::map<Tag, std::string> parse_tag_names(std::string_view text, const std::string& file_name) {
    if (text.find('\0') != std::string_view::npos) throw Error("{} is not plain text; save it as UTF-8", file_name);
    const auto refusal = [&](const Row& row, const std::string& cause) {
        return Error("{}:{}: '{}' {}", file_name, row.line, printable(row.text.substr(0, 80)), cause);
    };
    const std::vector<Row> rows = rows_of(text);
    size_t first = 0;
    while (first < rows.size() &&
           (!rows[first].tag || (first + 1 < rows.size() && is_title(rows[first], rows[first + 1])))) {
        ++first;
    }
    // No title stands below the header of a table.
    for (size_t after = first; after > 0; --after) {
        if (!is_header(rows[after - 1]) || !has_columns(rows[after - 1].text)) continue;
        first = after;
        break;
    }
    // The row above the first tag is a title or header, unless it has something like a tag in the tags' column.
    if (first > 0 && !is_header(rows[first - 1])) {
        const Row& above = rows[first - 1];
        const bool tags_lead = first == rows.size() || rows[first].starts_with_tag;
        const std::string_view word = tags_lead ? first_word(above.text) : last_word(above.text);
        if (looks_like_a_tag(word)) {
            throw refusal(
                above, fmt::format("has the tag '{}', which is not a whole number; if it is a title, start it with #",
                                   printable(word.substr(0, 80))));
        }
    }
    std::map<Tag, std::string> names;
    for (const Row& row : std::span(rows).subspan(first)) {
        if (const std::string fault = fault_of(row); !fault.empty()) throw refusal(row, fault);
        const auto [known, is_new] = names.try_emplace(static_cast<Tag>(*row.tag), row.name);
        if (!is_new && known->second != row.name)
            throw refusal(row, fmt::format("names tag {}, which is already '{}'", *row.tag, printable(known->second)));
    }
    if (names.empty() && !rows.empty() && !is_header(rows.back())) throw refusal(rows.back(), fault_of(rows.back()));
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
