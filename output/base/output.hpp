// Buffered text for listings of millions of lines.
#pragma once

#include <charconv>
#include <concepts>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace commtrail {

/// `units` / 10^`places`, with all of its places: 1 to 18.
struct Decimal {
    uint64_t units = 0;
    int places = 0;
};

class Output {
public:
    /// `name` is what an error calls the stream.
    Output(std::FILE* stream, std::string name);
    /// `mode` is that of fopen. Errors call the file `name`, if one is given.
    Output(const std::filesystem::path& path, const char* mode, const std::string& name = {});
    /// Writes what is left, so that a listing that ends in an error shows all that came before it.
    ~Output();
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;

    Output& operator<<(std::string_view text) {
        std::memcpy(room_for(text.size()), text.data(), text.size());
        used_ += text.size();
        return *this;
    }
    Output& operator<<(char character) { return *this << std::string_view(&character, 1); }
    template <std::integral Integer>
    Output& operator<<(Integer number) {
        char* start = room_for(longest_number);
        used_ += static_cast<size_t>(std::to_chars(start, start + longest_number, number).ptr - start);
        return *this;
    }
    Output& operator<<(Decimal number);
    /// Throws an Error that names the file if it cannot be written.
    void flush();

private:
    static constexpr size_t longest_number = 24;

    char* room_for(size_t bytes) {
        if (buffer_.size() - used_ < bytes) make_room(bytes);
        return buffer_.data() + used_;
    }
    void make_room(size_t bytes);
    [[noreturn]] void fail() const;

    std::string name_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> owned_{nullptr, std::fclose};
    std::FILE* stream_;
    std::vector<char> buffer_ = std::vector<char>(64 << 10);
    size_t used_ = 0;
};

}  // namespace commtrail
