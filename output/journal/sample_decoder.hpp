// Turns the blocks of a process's stream of samples into samples.
#pragma once

#include "output/journal/placed_journal.hpp"
#include "output/model/samples.hpp"

namespace commtrail::journal {

class SampleDecoder final : public SampleReader {
public:
    /// `clock` takes times from the process's clock to the reader's.
    explicit SampleDecoder(const PlacedJournal& process, const ClockCorrection& clock = {}, size_t first_block = 0)
        : process_(process), clock_(clock), next_block_(first_block) {}

    bool next(Sample& sample) override;

private:
    bool next_block();

    const PlacedJournal& process_;
    ClockCorrection clock_;
    size_t next_block_;
    Ticks begin_ = process_.begin();
    std::string buffer_;
    Cursor cursor_;
    Ticks recorded_time_{};
    Ticks time_{};  ///< It never steps back.
};

/// The samples of the last block or two, on the process's own clock.
std::vector<Sample> last_samples(const PlacedJournal& process);

/// The signal that has ended the process, if that is known.
std::optional<Sample> fatal_signal(const PlacedJournal& process);

}  // namespace commtrail::journal
