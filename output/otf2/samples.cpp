#include "output/otf2/samples.hpp"

#include "output/otf2/check.hpp"
#include "output/otf2/local_definitions.hpp"
#include "output/otf2/records.hpp"

namespace commtrail::otf2 {
namespace {

class StoredSamples final : public SampleReader {
public:
    StoredSamples(const Catalogue& catalogue, const std::filesystem::path& stem)
        : catalogue_(catalogue),
          file_(stem.string() + ".evt", RecordFile::Content::events, catalogue.event_chunk_bytes, 4 << 10),
          local_(stem.string() + ".def", catalogue.definition_chunk_bytes) {}

    bool next(Sample& sample) override {
        sample = {};
        RecordType type{};
        for (Fields fields; file_.next(type, fields);) {
            if (type == RecordType::attributes) take_attributes(fields, sample);
            if (type != RecordType::metric) continue;
            const auto kind = catalogue_.sample_kinds.find(fields.number32());
            if (kind == catalogue_.sample_kinds.end() || fields.byte() != 1 || fields.byte() != OTF2_TYPE_UINT64)
                file_.reject("a sample is of no known kind");
            sample.kind = kind->second;
            sample.amount = fields.number();
            sample.time = {local_.global_time(file_.time())};
            return true;
        }
        return false;
    }

private:
    void take_attributes(Fields& fields, Sample& sample) const {
        for (uint32_t left = fields.number32(); left > 0; --left) {
            const Attribute name = catalogue_.attributes[fields.number32()];
            fields.byte();  // Its type. All are numbers of 32 bits.
            const uint32_t value = fields.number32();
            if (name == Attribute::site) sample.site = catalogue_.source_lines[value];
            if (name == Attribute::thread) sample.thread = value;
            if (name == Attribute::system_thread) sample.system_thread = value;
        }
    }

    const Catalogue& catalogue_;
    RecordFile file_;
    LocalDefinitions local_;
};

}  // namespace

void write_samples(OTF2_EvtWriter* stream, const Numbering& numbering, SampleReader& samples, std::string_view action) {
    const std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)> list(OTF2_AttributeList_New(),
                                                                                         OTF2_AttributeList_Delete);
    const auto add = [&](Attribute attribute, uint32_t value, uint32_t none) {
        if (value == none) return;
        const OTF2_Type type = attributes[raw(attribute)].type;
        check(OTF2_AttributeList_AddAttribute(list.get(), raw(attribute), type, {.uint32 = value}), action);
    };
    for (Sample sample; samples.next(sample);) {
        add(Attribute::site, raw(sample.site), raw(SiteId::none));
        add(Attribute::thread, sample.thread, Sample::no_location);
        add(Attribute::system_thread, sample.system_thread, 0);
        const OTF2_Type type = OTF2_TYPE_UINT64;
        const OTF2_MetricValue value{.unsigned_int = sample.amount};
        check(OTF2_EvtWriter_Metric(stream, list.get(), sample.time.value, numbering.metric(sample.kind), 1, &type,
                                    &value),
              action);
    }
}

std::unique_ptr<SampleReader> read_samples(const Catalogue& catalogue, WorldRank rank) {
    return std::make_unique<StoredSamples>(catalogue, catalogue.folder / std::to_string(Numbering::samples(rank)));
}

}  // namespace commtrail::otf2
