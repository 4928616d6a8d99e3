#include "output/clocks/flights.hpp"

#include <bit>
#include <utility>

namespace commtrail {

QuickestFlights::QuickestFlights(std::span<const ClockCorrection> corrections) : corrections_(corrections) {
    constexpr uint64_t stretches = 2048;
    for (const ClockCorrection& clock : corrections.subspan(1)) {
        const uint64_t run = (clock.end.on_trace() - clock.start.on_trace()).value;
        bits_of_stretch_ = std::max(bits_of_stretch_, static_cast<int>(std::bit_width(run / stretches)));
    }
}

void QuickestFlights::add(const Flight& flight) {
    constexpr size_t most_kept = 1 << 18;
    const Ticks sent = corrections_[flight.from].to_trace(flight.sent);
    const auto latency = static_cast<int64_t>((corrections_[flight.to].to_trace(flight.received) - sent).value);
    early_ += latency < 0 ? 1 : 0;
    keep({uint64_t{flight.from} << 32 | flight.to, sent.value >> bits_of_stretch_}, {flight, latency});
    for (; quickest_.size() > most_kept && bits_of_stretch_ < 63; ++bits_of_stretch_) {
        for (const auto& [stretch, kept] : std::exchange(quickest_, {}))
            keep({stretch.route, stretch.number / 2}, kept);
    }
}

void QuickestFlights::keep(const Stretch& stretch, const Quickest& candidate) {
    Quickest& kept = quickest_.try_emplace(stretch, candidate).first.value();
    if (candidate.latency < kept.latency) kept = candidate;
}

std::vector<Flight> QuickestFlights::flights() const {
    std::vector<Flight> all;
    all.reserve(quickest_.size());
    for (const auto& row : quickest_) all.push_back(row.second.flight);
    return all;
}

}  // namespace commtrail
