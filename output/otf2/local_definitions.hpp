// A location's .def file: how its references and its clock relate to those of the whole archive.
#pragma once

#include <otf2/otf2.h>

#include <array>
#include <cmath>
#include <filesystem>

#include "output/otf2/ref_map.hpp"

namespace commtrail::otf2 {

class LocalDefinitions {
public:
    /// A location that needs no mapping and no offsets may lack the file.
    LocalDefinitions(const std::filesystem::path& path, uint64_t chunk_bytes);

    uint32_t global_ref(OTF2_MappingType kind, uint32_t local) const {
        if ((mapped_kinds_ >> kind & 1) == 0) return local;
        const uint32_t global = mappings_[kind][local];
        return global == unmapped ? local : global;
    }

    /// Interpolates between the measured offsets, and extrapolates outside them. Times must come in order.
    uint64_t global_time(uint64_t local) {
        if (offsets_.size() < 2) return local;
        while (interval_ + 2 < offsets_.size() && local > offsets_[interval_ + 1].time) ++interval_;
        const Offset& from = offsets_[interval_];
        const double drift = from.slope * static_cast<double>(static_cast<int64_t>(local - from.time));
        return local + from.offset + static_cast<uint64_t>(static_cast<int64_t>(drift + std::copysign(0.5, drift)));
    }

private:
    static constexpr uint32_t unmapped = UINT32_MAX;

    struct Offset {
        uint64_t time = 0;
        uint64_t offset = 0;  ///< Signed, in two's complement.
        double slope = 0;     ///< Towards the next one.
    };

    uint32_t mapped_kinds_ = 0;
    size_t interval_ = 0;
    std::vector<Offset> offsets_;
    std::array<RefMap<uint32_t, unmapped>, OTF2_MAPPING_MAX> mappings_;
};

}  // namespace commtrail::otf2
