#include "tools/listing/output.hpp"

#include <utility>

#include "output/error.hpp"

namespace commtrail::listing {

Output::Output(std::FILE* stream, std::string name) : name_(std::move(name)), stream_(stream) {}

Output::Output(const std::filesystem::path& path, const char* mode) : Output(nullptr, path.string()) {
    owned_.reset(stream_ = std::fopen(path.c_str(), mode));
    if (stream_ == nullptr) fail();
}

Output::~Output() {
    if (used_ > 0 && std::fwrite(buffer_.data(), 1, used_, stream_) == used_) std::fflush(stream_);
}

Output& Output::operator<<(Decimal number) {
    char digits[2 * longest_number];
    char* const end = digits + sizeof digits;
    char* first = end;
    for (int place = 0; place <= number.places || number.units > 0; ++place, number.units /= 10) {
        if (place == number.places && place > 0) *--first = '.';
        *--first = static_cast<char>('0' + number.units % 10);
    }
    return *this << std::string_view(first, end);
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

}  // namespace commtrail::listing
