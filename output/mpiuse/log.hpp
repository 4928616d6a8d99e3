// A set of SWIFT mpiuse logs as a trace. Steps follow one another, and each subtype is a communicator.
#pragma once

#include "output/mpiuse/rank_rows.hpp"
#include "output/stream/trace.hpp"

namespace commtrail::mpiuse {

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
    Subtypes comms_;
    Definitions definitions_;
};

}  // namespace commtrail::mpiuse
