// Reads the rows of a SWIFT mpiuse log, however its lines end and its fields are separated.
#pragma once

#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "output/model/events.hpp"

namespace commtrail::mpiuse {

inline constexpr int32_t most_ranks_in_a_log = 1 << 21;
inline constexpr uint64_t most_ticks = uint64_t{1} << 62;
inline constexpr uint64_t largest_message = uint64_t{1} << 46;

// Comments in the logs that we write. They give what SWIFT's own logs leave out.
inline constexpr std::string_view ranks_comment = "## Ranks: ";
inline constexpr std::string_view tick_rate_comment = "## Ticks per second: ";

struct Row {
    uint64_t since_step = 0;  ///< `stic`
    uint64_t since_run = 0;   ///< `etic`
    uint64_t active = 0;      ///< `dtic`
    int32_t step = 0;
    WorldRank rank{};
    WorldRank peer{};
    Direction direction = Direction::send;
    std::string_view subtype{};  ///< From a RowReader, valid until its next row.
    int32_t subtype_number = 0;
    bool posts = true;  ///< Otherwise the request completes.
    Tag tag{};
    Bytes bytes{};
};

struct Position {
    uint64_t offset = 0;
    uint64_t line = 1;
};

class RowReader {
public:
    /// `name` is for messages.
    RowReader(std::istream& input, std::string name) : input_(input), name_(std::move(name)) {}

    /// Continues reading at the start of a row.
    void seek(Position row);
    /// Throws an Error with the file and line at a malformed row.
    std::optional<Row> next();
    /// Where the last row begins.
    Position position() const { return line_start_; }
    // What the comments so far have stated, or 0.
    int32_t stated_ranks() const { return stated_ranks_; }
    uint64_t stated_tick_rate() const { return stated_tick_rate_; }

private:
    std::optional<std::string_view> next_line();
    bool refill();
    void read_comment(std::string_view line);
    bool looks_like_row() const;
    Row parse() const;
    template <typename Number>
    Number number(size_t field, Number least, Number most) const;
    [[noreturn]] void reject(uint64_t line, std::string_view fault) const;

    std::istream& input_;
    std::string name_;
    std::string buffer_;
    size_t consumed_ = 0;
    char line_end_ = '\n';  ///< How the last line ended. The next line probably ends in the same way.
    Position next_;
    Position line_start_;
    std::vector<std::string_view> fields_;
    bool seen_row_ = false;
    int32_t stated_ranks_ = 0;
    uint64_t stated_tick_rate_ = 0;
};

}  // namespace commtrail::mpiuse
