// Compresses the records of a journal block.
//
// Times are noise and the rest repeats, so each hides the other from a compressor. They are sorted into columns first.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace commtrail::journal {

/// It holds the memory that zstd and the sorting need, so one serves many blocks, on one thread at a time.
class Columns {
public:
    Columns();
    ~Columns();
    /// Not for the tracer, which still writes when an ending thread has lost its variables.
    static Columns& of_this_thread();

    /// Appends a frame for each column. Any bytes will do, records or not.
    void compress(std::string_view records, std::string& into);
    /// Empty unless `frames` hold `size` bytes of records.
    std::optional<std::string_view> decompress(std::string_view frames, size_t size, std::string& buffer);

    /// Appends one zstd frame.
    void compress_frame(std::string_view bytes, std::string& into);
    /// Empty if it is no frame.
    std::optional<std::string> decompress_frame(std::string_view frame);

private:
    struct Contexts;

    bool decompress_into(std::string_view frame, char* into, size_t size);

    std::unique_ptr<Contexts> zstd_;
    std::string room_;
};

}  // namespace commtrail::journal
