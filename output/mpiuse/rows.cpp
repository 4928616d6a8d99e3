#include "output/mpiuse/rows.hpp"

#include <algorithm>
#include <array>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/base/whole_number.hpp"

namespace commtrail::mpiuse {
namespace {

enum Field : size_t {
    stic,
    etic,
    dtic,
    step,
    rank,
    otherrank,
    type,
    itype,
    subtype,
    isubtype,
    activation,
    tag,
    size,
    sum
};
constexpr std::array<std::string_view, 14> field_names{"stic",       "etic", "dtic",  "step",    "rank",
                                                       "otherrank",  "type", "itype", "subtype", "isubtype",
                                                       "activation", "tag",  "size",  "sum"};
constexpr size_t longest_line = size_t{1} << 16;

constexpr auto separators = [] {
    std::array<bool, 256> table{};
    for (const unsigned char separator : {' ', '\t', ',', ';', '"'}) table[separator] = true;
    return table;
}();

void split(std::string_view line, std::vector<std::string_view>& fields) {
    const auto separates = [](unsigned char character) { return separators[character]; };
    fields.clear();
    for (const char* at = line.begin(); at != line.end(); ++at) {
        if (separates(*at)) continue;
        const char* start = at;
        while (at + 1 != line.end() && !separates(at[1])) ++at;
        fields.emplace_back(start, at + 1);
    }
}

}  // namespace

void RowReader::seek(Position row) {
    const uint64_t buffered_from = next_.offset - consumed_;
    next_ = row;
    consumed_ = row.offset - buffered_from;
    if (row.offset >= buffered_from && consumed_ <= buffer_.size()) return;
    buffer_.clear();
    consumed_ = 0;
    input_.clear();
    input_.seekg(static_cast<std::streamoff>(row.offset));
}

std::optional<Row> RowReader::next() {
    // A title may stand above the first row. In a joined file, it may also stand above each later header.
    uint64_t title_line = 0;
    while (std::optional<std::string_view> line = next_line()) {
        constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
        if (line->starts_with(byte_order_mark)) line->remove_prefix(byte_order_mark.size());
        split(*line, fields_);
        if (fields_.empty()) continue;
        if (fields_[0].starts_with('#') || fields_[0] == field_names[stic]) {
            if (!fields_[0].starts_with("##")) title_line = 0;
            read_comment({fields_.front().begin(), fields_.back().end()});
        } else if (looks_like_row()) {
            if (title_line != 0) break;
            seen_row_ = true;
            return parse();
        } else if (seen_row_ && title_line == 0) {
            title_line = line_start_.line;
        }
    }
    if (title_line != 0) reject(title_line, "this is neither a row nor a comment; start a comment with #");
    return std::nullopt;
}

std::optional<std::string_view> RowReader::next_line() {
    for (bool more = true;; more = refill()) {
        const std::string_view rest = std::string_view(buffer_).substr(consumed_);
        std::string_view line = rest.substr(0, rest.find(line_end_));
        line = line.substr(0, line.find(line_end_ == '\n' ? '\r' : '\n'));
        if (line.size() > longest_line) reject(next_.line, "the line is longer than 64 KiB, so this is no mpiuse log");
        // The character after a carriage return tells whether the line end is one character or two.
        const std::string_view after = rest.substr(line.size(), 2);
        if (more && after.size() < 2) continue;
        if (rest.empty()) return std::nullopt;
        const size_t length = line.size() + (after == "\r\n" ? 2 : std::min<size_t>(after.size(), 1));
        if (!after.empty()) line_end_ = after[0];
        line_start_ = next_;
        next_ = {next_.offset + length, next_.line + 1};
        consumed_ += length;
        return line;
    }
}

bool RowReader::refill() {
    constexpr size_t block = size_t{1} << 15;
    buffer_.erase(0, consumed_);
    consumed_ = 0;
    const size_t kept = buffer_.size();
    buffer_.resize(kept + block);
    input_.read(&buffer_[kept], block);
    if (input_.bad()) throw Error("cannot read {}", name_);
    buffer_.resize(kept + static_cast<size_t>(input_.gcount()));
    return buffer_.size() > kept;
}

void RowReader::read_comment(std::string_view line) {
    const auto stated = [&](std::string_view label, uint64_t most) -> uint64_t {
        std::vector<std::string_view> words;
        split(label, words);
        if (fields_.size() != words.size() + 1 || !std::equal(words.begin(), words.end(), fields_.begin())) return 0;
        const uint64_t value = whole_number<uint64_t>(fields_.back()).value_or(0);
        if (value == 0 || value > most) reject(line_start_.line, fmt::format("'{}' is out of range", printable(line)));
        return value;
    };
    stated_ranks_ = std::max(stated_ranks_, static_cast<int32_t>(stated(ranks_comment, most_ranks_in_a_log)));
    stated_tick_rate_ = std::max(stated_tick_rate_, stated(tick_rate_comment, most_ticks));
}

bool RowReader::looks_like_row() const {
    if (fields_.size() > type && (fields_[type] == "send" || fields_[type] == "recv")) return true;
    const auto numbers = std::count_if(fields_.begin(), fields_.end(),
                                       [](std::string_view field) { return whole_number<int64_t>(field).has_value(); });
    return 2 * numbers > std::ssize(fields_);
}

Row RowReader::parse() const {
    if (fields_.size() != field_names.size()) {
        reject(line_start_.line, fmt::format("a row has 14 fields, and this one has {}", fields_.size()));
    }
    if (fields_[type] != "send" && fields_[type] != "recv") {
        reject(line_start_.line, fmt::format("type is '{}', not send or recv", printable(fields_[type].substr(0, 40))));
    }
    Row row;
    row.since_step = number<uint64_t>(stic, 0, most_ticks);
    row.since_run = number<uint64_t>(etic, 0, UINT64_MAX);
    // The threads of a rank read different counters, so a short request can seem to take less than no time.
    row.active = static_cast<uint64_t>(std::max<int64_t>(number<int64_t>(dtic, INT64_MIN, INT64_MAX), 0));
    row.step = number<int32_t>(step, INT32_MIN, INT32_MAX);
    row.rank = WorldRank{number<int32_t>(rank, 0, most_ranks_in_a_log - 1)};
    row.peer = WorldRank{number<int32_t>(otherrank, 0, most_ranks_in_a_log - 1)};
    row.direction = fields_[type] == "send" ? Direction::send : Direction::receive;
    number<int32_t>(itype, INT32_MIN, INT32_MAX);
    row.subtype = fields_[subtype];
    row.subtype_number = number<int32_t>(isubtype, INT32_MIN, INT32_MAX);
    row.posts = number<int32_t>(activation, 0, 1) == 1;
    row.tag = Tag{number<int32_t>(tag, 0, INT32_MAX)};
    constexpr auto largest = static_cast<int64_t>(largest_message);
    row.bytes.value = static_cast<uint64_t>(std::abs(number<int64_t>(size, row.posts ? 0 : -largest, largest)));
    number<int64_t>(sum, INT64_MIN, INT64_MAX);
    return row;
}

template <typename Number>
Number RowReader::number(size_t field, Number least, Number most) const {
    const std::optional<Number> value = whole_number<Number>(fields_[field]);
    if (value && *value >= least && *value <= most) return *value;
    reject(line_start_.line, fmt::format("{} is '{}', not a whole number from {} to {}", field_names[field],
                                         printable(fields_[field].substr(0, 40)), least, most));
}

void RowReader::reject(uint64_t line, std::string_view fault) const { throw Error("{}:{}: {}", name_, line, fault); }

}  // namespace commtrail::mpiuse
