#include "wrappers/arguments/buffers.hpp"

namespace commtrail::arguments {
namespace {

/// Whether a block of `buffer` has a byte from `begin` to `end`.
bool touches(const Buffer& buffer, int64_t begin, int64_t end) {
    if (end <= buffer.begin || buffer.end <= begin) return false;
    if (begin <= buffer.begin || buffer.is_contiguous()) return true;
    const int64_t phase = (begin - buffer.begin) % buffer.stride;
    return phase < buffer.block || begin - phase + buffer.stride < end;
}

bool touches_an_end_of(const Buffer& buffer, const Buffer& other) {
    return touches(buffer, other.begin, other.begin + other.block) ||
           touches(buffer, other.end - other.block, other.end);
}

}  // namespace

std::optional<int64_t> shared_bytes(const Buffer& a, const Buffer& b) {
    // That finds every overlap where one is contiguous, or where the strides are equal.
    if (a.empty() || b.empty() || (!touches_an_end_of(a, b) && !touches_an_end_of(b, a))) return std::nullopt;
    return a.is_contiguous() && b.is_contiguous() ? std::min(a.end, b.end) - std::max(a.begin, b.begin) : 0;
}

std::optional<OpenBuffers::Conflict> OpenBuffers::find_conflict(const Buffer& buffer, bool is_written) const {
    for (size_t index = size_; index != 0; --index) {
        const Entry& entry = entries_[index];
        if (buffer.begin >= entry.buffer.end || entry.buffer.begin >= buffer.end) continue;
        if ((!is_written && !entry.is_written) || !entry.is_open()) continue;
        // MPI gives one handle to all requests that are complete at once, so a wait may have ended another than the
        // tracer thinks. A receive has a status, and so a handle of its own.
        if (entry.request->kind != Request::Kind::receive && entry.completions != completions_) continue;
        if (const std::optional<int64_t> bytes = shared_bytes(buffer, entry.buffer)) return Conflict{entry.id, *bytes};
    }
    return std::nullopt;
}

void OpenBuffers::add(const Buffer& buffer, bool is_written, const Description& description) {
    if (size_ == capacity) make_room();
    const auto touches_it = [&](const Entry& other) {
        return buffer.begin < other.buffer.end && other.buffer.begin < buffer.end && (is_written || other.is_written) &&
               shared_bytes(buffer, other.buffer);
    };
    const Entry* const first = &entries_[1];
    const bool is_alone = !may_conflict(buffer, is_written) || std::none_of(first, first + size_, touches_it);
    unchanged_ = ++size_;
    Entry& entry = entries_[size_];
    entry.description = is_alone ? description : Description{};
    entry.buffer = buffer;
    entry.is_written = is_written;
    entry.request = nullptr;
    extend_hulls(size_);
    ++unowned_;
}

void OpenBuffers::make_room() {
    Entry* const first = &entries_[1];
    Entry* const unowned = first + size_ - unowned_;
    Entry* const open_end = std::remove_if(first, unowned, [](const Entry& entry) { return !entry.is_open(); });
    Entry* const end = open_end == unowned ? first + size_ : std::copy(unowned, first + size_, open_end);
    constexpr ptrdiff_t most_kept = capacity * 3 / 4;
    size_ = static_cast<size_t>(std::min(end - first, most_kept));
    if (end - first > most_kept) std::copy(end - most_kept, end, first);
    for (size_t index = 1; index <= size_; ++index) extend_hulls(index);
}

}  // namespace commtrail::arguments
