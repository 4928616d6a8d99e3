#include "output/journal/sample_decoder.hpp"

#include "output/journal/records.hpp"

namespace commtrail::journal {

bool SampleDecoder::next_block() {
    const std::vector<Block>& blocks = process_.journal.samples;
    if (next_block_ >= blocks.size()) return false;
    const Block& block = blocks[next_block_++];
    cursor_ = Cursor(block.load(buffer_).value_or(""));
    recorded_time_ = block.header.time;
    return true;
}

bool SampleDecoder::next(Sample& sample) {
    while (!cursor_.at_end() || next_block()) {
        try {
            if (cursor_.at_end()) continue;
            const uint64_t code = cursor_.varint();
            if (code == code_of<record::Time>) {
                recorded_time_ += cursor_.take<record::Time>().elapsed;
                continue;
            }
            cursor_.decode(sample);
            if (code != code_of<Sample> || raw(sample.kind) >= sample_kind_names.size()) throw Malformed();
        } catch (const Malformed&) {
            cursor_ = {};
            continue;
        }
        // The older events of a process may be gone, and its last samples are taken just after its last call.
        time_ = std::max(time_, process_.end != Ticks{} ? std::min(recorded_time_, process_.end) : recorded_time_);
        if (time_ < begin_) continue;
        sample.time = clock_.to_trace(time_);
        sample.site = process_.ids(sample.site);
        return true;
    }
    return false;
}

std::vector<Sample> last_samples(const PlacedJournal& process) {
    SampleDecoder decoder(process, {}, std::max<size_t>(process.journal.samples.size(), 2) - 2);
    std::vector<Sample> samples;
    for (Sample sample; decoder.next(sample);) {
        if (!is_total(sample)) samples.push_back(sample);
    }
    return samples;
}

std::optional<Sample> fatal_signal(const PlacedJournal& process) {
    for (const Sample& sample : last_samples(process)) {
        if (sample.kind == SampleKind::fatal_signal) return sample;
    }
    return std::nullopt;
}

}  // namespace commtrail::journal
