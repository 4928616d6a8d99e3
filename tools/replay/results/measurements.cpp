#include "tools/replay/results/measurements.hpp"

#include <numeric>

namespace commtrail::replay {

uint64_t Histogram::total() const { return std::accumulate(counts.begin(), counts.end(), uint64_t{0}); }

double Histogram::percentile(double fraction) const {
    const auto wanted = static_cast<uint64_t>(std::max(1.0, std::ceil(fraction * static_cast<double>(total()))));
    uint64_t seen = 0;
    for (size_t bucket = 0; bucket < buckets; ++bucket) {
        if ((seen += counts[bucket]) < wanted) continue;
        const size_t shift = std::max<size_t>(bucket >> detail_bits, 1) - 1;
        const double width = std::ldexp(1.0, static_cast<int>(shift));
        return static_cast<double>(bucket - (shift << detail_bits)) * width + (width - 1) / 2;
    }
    return 0;
}

}  // namespace commtrail::replay
