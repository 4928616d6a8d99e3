#include "output/base/output.hpp"

#include <utility>

#include "output/base/error.hpp"

namespace commtrail {

Output::Output(std::FILE* stream, std::string name) : name_(std::move(name)), stream_(stream) {}

Output::Output(const std::filesystem::path& path, const char* mode, const std::string& name)
    : Output(nullptr, name.empty() ? path.string() : name) {
    owned_.reset(stream_ = std::fopen(path.c_str(), mode));
    if (stream_ == nullptr) fail();
}

Output::~Output() {
    if (used_ > 0 && std::fwrite(buffer_.data(), 1, used_, stream_) == used_) std::fflush(stream_);
}

Output& Output::operator<<(Decimal number) {
    uint64_t one = 1;
    for (int place = 0; place < number.places; ++place) one *= 10;
    *this << number.units / one;
    // The leading 1 keeps the zeros after it, and then makes way for the point.
    char* const point = room_for(longest_number);
    *this << one + number.units % one;
    *point = '.';
    return *this;
}

void Output::flush() {
    const size_t bytes = std::exchange(used_, 0);
    if (std::fwrite(buffer_.data(), 1, bytes, stream_) != bytes || std::fflush(stream_) != 0) fail();
}

void Output::make_room(size_t bytes) {
    flush();
    if (buffer_.size() < bytes) buffer_.resize(bytes);
}

void Output::fail() const { throw Error("cannot write {}: {}", name_, std::generic_category().message(errno)); }

}  // namespace commtrail
