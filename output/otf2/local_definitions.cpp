#include "output/otf2/local_definitions.hpp"

#include "output/otf2/records.hpp"

namespace commtrail::otf2 {

LocalDefinitions::LocalDefinitions(const std::filesystem::path& path, uint64_t chunk_bytes) {
    if (!std::filesystem::exists(path)) return;
    constexpr size_t buffer_bytes = 64 << 10;
    RecordFile file(path, RecordFile::Content::definitions, chunk_bytes, buffer_bytes);
    RecordType type{};
    for (Fields fields; file.next(type, fields);) {
        if (type == RecordType::mapping_table) {
            const uint8_t kind = fields.byte();
            if (kind >= mappings_.size()) continue;
            mapped_kinds_ |= 1U << kind;
            const uint64_t size = fields.number();
            const bool sparse = fields.byte() == OTF2_ID_MAP_SPARSE;
            for (uint64_t row = 0; row < size; ++row) {
                const auto local = static_cast<uint32_t>(sparse ? fields.number() : row);
                mappings_[kind].set(local, fields.number32());
            }
        } else if (type == RecordType::clock_offset) {
            const Offset next{fields.fixed<uint64_t>(), fields.number()};
            if (!offsets_.empty()) {
                Offset& last = offsets_.back();
                if (next.time <= last.time) file.reject("its clock offsets are out of order");
                last.slope = static_cast<double>(static_cast<int64_t>(next.offset - last.offset)) /
                             static_cast<double>(next.time - last.time);
            }
            offsets_.push_back(next);
        }
    }
    // Without all of its tables, the location's events would be read as calls that were never made.
    if (file.is_cut_short()) file.reject("it is cut short");
}

}  // namespace commtrail::otf2
