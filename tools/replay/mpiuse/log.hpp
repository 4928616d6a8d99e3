// A set of SWIFT mpiuse logs as a trace. Steps follow one another, and each subtype is a communicator.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "output/trace.hpp"
#include "tools/replay/mpiuse/rows.hpp"

namespace commtrail::mpiuse {

/// The lines of one file that hold the rows of one rank in one step. Rows of others may lie between them.
struct Section {
    WorldRank rank{};
    int32_t step = 0;
    uint32_t file = 0;
    int32_t ranks = 0;  ///< The least size of a job that has these rows.
    Position first{};
    uint64_t rows = 0;
    uint64_t length = 0;  ///< In ticks.
};

/// What one pass over some of the files has found. The indexes of different files can be appended.
struct Index {
    std::vector<Section> sections;
    std::map<std::string, int32_t, std::less<>> subtypes;  ///< With a number that the files give each.
    int32_t stated_ranks = 0;
    uint64_t stated_tick_rate = 0;
};

struct Files {
    std::vector<std::string> names;
    /// Throws an Error if the file with this index cannot be read.
    std::function<std::unique_ptr<std::istream>(uint32_t)> open;

    static Files on_disk(const std::vector<std::string>& paths);
};

/// Checks the form of each row of a file, and adds the file to `index`.
void add_to_index(const Files& files, uint32_t file, Index& index);

class Log : public Trace {
public:
    struct Step {
        int32_t number = 0;
        Ticks begin{};
    };

    /// `ticks_per_second` is 0 to take what the files state.
    Log(Files files, Index index, uint64_t ticks_per_second);

    const Definitions& definitions() const override { return definitions_; }
    std::unique_ptr<EventReader> events(LocationId location) override;
    std::vector<std::string> flaws() const override { return {}; }

    /// Without a rate, a tick counts as a nanosecond.
    bool has_tick_rate() const { return has_tick_rate_; }
    const std::vector<std::string>& file_names() const { return files_.names; }
    const std::vector<Step>& steps() const { return steps_; }
    int32_t subtype_number(CommId comm) const;
    /// The file and line of the row that posts `request`.
    std::string place(RequestId request) const;

private:
    class Reader;
    void define_ranks();
    void define_steps();

    Files files_;
    Index index_;
    bool has_tick_rate_;
    std::vector<Step> steps_;
    std::map<std::string_view, CommId> comms_;
    Definitions definitions_;
};

}  // namespace commtrail::mpiuse
