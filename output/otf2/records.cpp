#include "output/otf2/records.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "output/base/error.hpp"

namespace commtrail::otf2 {
namespace {

constexpr ptrdiff_t header_bytes = 18;
constexpr uint8_t little_endian_mark = 0x42;
constexpr uint8_t big_endian_mark = 0x23;
constexpr size_t padding = 16;

void read_exactly(const std::filesystem::path& path, uint64_t position, uint8_t* into, size_t bytes) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const ssize_t got = file < 0 ? -1 : pread(file, into, bytes, static_cast<off_t>(position));
    const int cause = errno;
    if (file >= 0) close(file);
    if (got < 0) throw Error("cannot read {}: {}", path.string(), std::generic_category().message(cause));
    if (static_cast<size_t>(got) != bytes) throw Error("{} shrank while it was read", path.string());
}

}  // namespace

void Fields::reject() const { file_->reject("a record is malformed"); }

RecordFile::RecordFile(std::filesystem::path path, Content content, uint64_t chunk_bytes, size_t buffer_bytes)
    : content_(content), chunk_bytes_(chunk_bytes), buffer_bytes_(buffer_bytes), path_(std::move(path)) {
    std::error_code error;
    file_bytes_ = std::filesystem::file_size(path_, error);
    if (error) throw Error("cannot read {}: {}", path_.string(), error.message());
    start_chunk(0);
}

void RecordFile::reject(std::string_view damage) const {
    throw Error("{} is damaged near byte {}: {}", path_.string(), position(), damage);
}

void RecordFile::skip_to_last_chunk() {
    if (!ended_ && file_bytes_ > chunk_bytes_ + longest_short_record) {
        start_chunk((file_bytes_ - longest_short_record) / chunk_bytes_ * chunk_bytes_);
    }
}

bool RecordFile::take_long_record(Fields& fields) {
    constexpr ptrdiff_t prefix = 2 + sizeof(uint64_t);
    if (end_ - next_ < prefix) return stop_short();
    const auto size = Fields(next_ + 2, end_, *this).fixed<uint64_t>();
    if (size > chunk_bytes_) reject("a record is longer than a chunk");
    const ptrdiff_t whole = prefix + static_cast<ptrdiff_t>(size);
    if (end_ - next_ < whole) fill(whole);
    if (end_ - next_ < whole) return stop_short();
    fields = Fields(next_ + prefix, next_ + whole, *this);
    next_ += whole;
    return true;
}

bool RecordFile::pass_marker(RecordType type) {
    const bool chunk_is_full = type == RecordType::chunk_header && position() % chunk_bytes_ == 0;
    if (type != RecordType::end_of_chunk && type != RecordType::end_of_file && !chunk_is_full) {
        reject("a record is of no known kind");
    }
    if (content_ == Content::events && events_ != last_event_) reject("a chunk lacks events that its header counts");
    if (type == RecordType::end_of_file) {
        ended_ = true;
        next_ = end_;
    } else {
        start_chunk((position() + chunk_bytes_ - 1) / chunk_bytes_ * chunk_bytes_);
    }
    return !ended_;
}

void RecordFile::start_chunk(uint64_t position) {
    next_ = end_;
    loaded_ = std::min(position, file_bytes_);
    if (!fill(header_bytes)) return;
    if (next_[0] != static_cast<uint8_t>(RecordType::chunk_header)) reject("a chunk has no header");
    if (end_ - next_ < header_bytes) {
        stop_short();
        return;
    }
    Fields header(next_ + 1, end_, *this);
    const uint8_t order = header.byte();
    if (order == big_endian_mark) throw Error("{} is from a big-endian machine, and cannot be read", path_.string());
    if (order != little_endian_mark) reject("a chunk has no header");
    events_ = header.fixed<uint64_t>() - 1;
    last_event_ = header.fixed<uint64_t>();
    next_ += header_bytes;
}

bool RecordFile::fill(ptrdiff_t bytes) {
    if (ended_) return false;
    if (loaded_ < file_bytes_) {
        const uint64_t from = position();
        const size_t size = std::min<uint64_t>(std::max(buffer_bytes_, static_cast<size_t>(bytes)), file_bytes_ - from);
        buffer_.resize(std::max(buffer_.size(), size + padding));
        read_exactly(path_, from, buffer_.data(), size);
        next_ = buffer_.data();
        end_ = next_ + size;
        loaded_ = from + size;
    }
    return next_ != end_ || stop_short();
}

bool RecordFile::stop_short() {
    cut_short_ = ended_ = true;
    next_ = end_;
    return false;
}

}  // namespace commtrail::otf2
