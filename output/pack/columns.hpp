// Compresses the records of a journal block.
//
// Times are noise and the rest repeats, so each hides the other from a compressor. They are sorted into columns first.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace commtrail::pack {

/// Appends one zstd frame.
void compress(std::string_view bytes, std::string& into);
/// Of one frame. Empty if it is none.
std::optional<std::string> decompress(std::string_view frame);

/// Appends a frame for each column. Any bytes will do, records or not.
void compress_records(std::string_view records, std::string& into);
/// Empty unless `frames` hold `size` bytes of records.
std::optional<std::string_view> decompress_records(std::string_view frames, size_t size, std::string& buffer);

}  // namespace commtrail::pack
