// What messages prove about clocks: none arrives before it is sent.
#pragma once

#include <tsl/robin_map.h>

#include <span>

#include "output/base/clock_correction.hpp"
#include "output/base/codec.hpp"
#include "output/mpi/collective_rules.hpp"

namespace commtrail {

/// A message between two of a job's clocks. Each of its times is on its own clock.
struct Flight {
    uint32_t from = 0;
    uint32_t to = 0;
    Ticks sent{};
    Ticks received{};
};

/// No member ends such a call before all have begun it, as if each had sent a message to each.
inline bool joins_all(const event::CollectiveEnd& call) {
    return !is_irregular(call.operation) && required_participants(call, false) == RequiredParticipants::all;
}

/// Counts early flights, and keeps the quickest from each clock to each other in each stretch of the run. With very
/// many pairs of clocks the stretches grow longer, so that memory stays bounded.
class QuickestFlights {
public:
    /// `corrections` must outlive it. Those of all clocks but the first span the run.
    explicit QuickestFlights(std::span<const ClockCorrection> corrections);

    void add(const Flight& flight);
    std::vector<Flight> flights() const;
    uint64_t early() const { return early_; }

private:
    struct Stretch {
        uint64_t route = 0;
        uint64_t number = 0;

        friend bool operator==(const Stretch&, const Stretch&) = default;
    };
    struct Hash {
        static constexpr uint64_t odd = 0x9e3779b97f4a7c15;
        size_t operator()(const Stretch& at) const { return (at.route * odd + at.number) * odd >> 32; }
    };
    struct Quickest {
        Flight flight;
        int64_t latency = 0;
    };

    void keep(const Stretch& stretch, const Quickest& candidate);

    std::span<const ClockCorrection> corrections_;
    int bits_of_stretch_ = 0;
    tsl::robin_map<Stretch, Quickest, Hash> quickest_;
    uint64_t early_ = 0;
};

namespace journal {
COMMTRAIL_FIELDS(Flight, r.from, r.to, r.sent, r.received)
}

}  // namespace commtrail
