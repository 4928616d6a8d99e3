// When one rank of a finished job sent to ranks on other clocks, and received from them, in a few bytes a message.
//
// The n-th receive that completes on a channel cannot do so before the n-th send on it begins. That holds however
// MPI has matched them, and also where several envelopes share a channel, so counting is enough to pair them.
#pragma once

#include <map>

#include "output/clocks/flights.hpp"
#include "output/journal/process_journal.hpp"
#include "output/team/team.hpp"

namespace commtrail {

class MessageTimes {
public:
    /// Times, each as its distance from the one before.
    struct Series {
        std::string steps{};
        uint64_t count = 0;
        Ticks last{};
        bool is_sorted = true;

        void add(Ticks time);
        void sort();
    };
    /// The other rank, and a number for the communicator and tag.
    using Channel = std::pair<WorldRank, uint32_t>;
    using Channels = std::map<Channel, Series>;

    /// `clocks` has the number of each rank's clock, and must outlive this.
    MessageTimes(WorldRank rank, const std::vector<uint32_t>& clocks) : rank_(rank), clocks_(clocks) {}

    void read(journal::ProcessJournal journal);
    /// Collective over the job. Gives the times of sends to their receivers.
    void exchange(Team& team);
    /// After `exchange`: adds the messages that this rank has received.
    void add_flights_to(QuickestFlights& flights) const;

private:
    class Reader;

    WorldRank rank_;
    const std::vector<uint32_t>& clocks_;
    Channels sends_;  ///< This rank's, and after `exchange` those to this rank.
    Channels receives_;
};

}  // namespace commtrail
