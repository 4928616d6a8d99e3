#include "output/journal/columns.hpp"

#include <zstd.h>

#include "output/base/error.hpp"
#include "output/journal/records.hpp"

namespace commtrail::journal {
namespace {

/// The first byte of a time is all noise. Its later bytes tell the magnitude, which repeats.
enum Column : size_t { facts, fine_times, coarse_times, column_count };

/// A bit for each field of a record, the first lowest: 1 for a time. A further 1 ends the list.
template <typename Record>
uint16_t shape_of() {
    unsigned shape = 0;
    unsigned bit = 1;
    Record record{};
    for_each_field(record, [&]<typename Field>(Field&) {
        if (std::is_same_v<Field, Ticks>) shape |= bit;
        bit <<= 1;
    });
    return static_cast<uint16_t>(shape | bit);
}

/// By the first byte of the code.
std::array<uint16_t, 256> all_shapes() {
    std::array<uint16_t, 256> shapes{};
    shapes.fill(0b11);  // An Enter.
#define COMMTRAIL_NOTE_SHAPE(code, Record, ...) shapes[code] = shape_of<Record>();
    COMMTRAIL_RECORDS(COMMTRAIL_NOTE_SHAPE)
    return shapes;
}

/// Moves the bytes of records into the columns, or back. It goes on to the end of the last record, which may lie up
/// to `longest_record` past `end`.
template <bool into_columns>
std::array<char*, column_count> sort(char* at, const char* end, std::array<char*, column_count> columns) {
    static const std::array<uint16_t, 256> shapes = all_shapes();
    auto [fact, fine, coarse] = columns;
    const auto move = [&](char*& column) __attribute__((always_inline)) {
        const char byte = into_columns ? *at : *column;
        (into_columns ? *column : *at) = byte;
        ++at;
        ++column;
        return static_cast<uint8_t>(byte);
    };
    const auto move_varint = [&](char*& first, char*& rest) __attribute__((always_inline)) {
        const uint8_t head = move(first);
        if (head < 0x80) return head;
        for (size_t moved = 2; move(rest) >= 0x80 && moved < longest_varint;) ++moved;
        return head;
    };
    while (at < end) {
        for (unsigned shape = shapes[move_varint(fact, fact)]; shape > 1; shape >>= 1) {
            (shape & 1) != 0 ? move_varint(fine, coarse) : move_varint(fact, fact);
        }
    }
    return {fact, fine, coarse};
}

constexpr size_t overrun = longest_record + longest_varint;

}  // namespace

struct Columns::Contexts {
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compression{ZSTD_createCCtx(), ZSTD_freeCCtx};
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompression{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

Columns::Columns() : zstd_(std::make_unique<Contexts>()) {
    if (!zstd_->compression || !zstd_->decompression) throw std::bad_alloc();
}

Columns::~Columns() = default;

Columns& Columns::of_this_thread() {
    thread_local Columns columns;
    return columns;
}

bool Columns::decompress_into(std::string_view frame, char* into, size_t size) {
    return ZSTD_decompressDCtx(zstd_->decompression.get(), into, size, frame.data(), frame.size()) == size;
}

void Columns::compress_frame(std::string_view bytes, std::string& into) {
    constexpr int level = 1;
    const size_t before = into.size();
    into.resize(before + ZSTD_compressBound(bytes.size()));
    const size_t size = ZSTD_compressCCtx(zstd_->compression.get(), &into[before], into.size() - before, bytes.data(),
                                          bytes.size(), level);
    if (ZSTD_isError(size) != 0) throw Error("cannot compress: {}", ZSTD_getErrorName(size));
    into.resize(before + size);
}

std::optional<std::string> Columns::decompress_frame(std::string_view frame) {
    const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
    if (size >= ZSTD_CONTENTSIZE_ERROR) return std::nullopt;
    std::string bytes(size, '\0');
    return decompress_into(frame, bytes.data(), size) ? std::optional(std::move(bytes)) : std::nullopt;
}

void Columns::compress(std::string_view records, std::string& into) {
    const size_t longest = records.size() + overrun;
    if (room_.size() < longest * (column_count + 1)) room_.resize(longest * (column_count + 1));
    std::fill_n(std::copy(records.begin(), records.end(), room_.begin()), overrun, '\0');
    const std::array starts{&room_[longest], &room_[2 * longest], &room_[3 * longest]};
    const std::array ends = sort<true>(room_.data(), &room_[records.size()], starts);
    for (size_t column = 0; column < column_count; ++column) compress_frame({starts[column], ends[column]}, into);
}

std::optional<std::string_view> Columns::decompress(std::string_view frames, size_t size, std::string& buffer) {
    const size_t longest = size + overrun;
    // Twice the room, so that sorting stays inside it whatever the columns hold.
    if (room_.size() < 2 * longest) room_.resize(2 * longest);
    std::array<char*, column_count> starts{};
    std::array<char*, column_count> ends{};
    for (size_t column = 0, used = 0; column < column_count; ++column) {
        const size_t packed = ZSTD_findFrameCompressedSize(frames.data(), frames.size());
        const uint64_t length = ZSTD_getFrameContentSize(frames.data(), frames.size());
        if (ZSTD_isError(packed) != 0 || length > longest - used) return std::nullopt;
        if (!decompress_into(frames.substr(0, packed), starts[column] = &room_[used], length)) return std::nullopt;
        frames.remove_prefix(packed);
        ends[column] = &room_[used += length];
    }
    if (buffer.size() < longest) buffer.resize(longest);
    if (sort<false>(buffer.data(), &buffer[size], starts) != ends) return std::nullopt;
    return std::string_view(buffer.data(), size);
}

}  // namespace commtrail::journal
