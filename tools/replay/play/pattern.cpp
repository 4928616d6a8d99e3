#include "tools/replay/play/pattern.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace commtrail::replay {
namespace {

// Each word is the one before plus this. So a block in the wrong place shows, and so does another message's pattern.
constexpr uint64_t stride = 0x9e3779b97f4a7c15;

uint64_t first_word(const Identity& identity) {
    static_assert(std::has_unique_object_representations_v<Identity>);
    return XXH3_64bits(&identity, sizeof identity);
}

bool is_a_pattern(std::span<const std::byte> message) {
    std::array<uint64_t, 2> words{};
    if (message.size() < sizeof words) return false;
    std::memcpy(words.data(), message.data(), sizeof words);
    return words[1] - words[0] == stride;
}

}  // namespace

void fill_pattern(const Identity& identity, std::span<std::byte> message) {
    uint64_t word = first_word(identity);
    size_t at = 0;
    for (; at + sizeof word <= message.size(); at += sizeof word, word += stride)
        std::memcpy(&message[at], &word, sizeof word);
    if (at < message.size()) std::memcpy(&message[at], &word, message.size() - at);
}

std::optional<std::string> find_fault(const Identity& identity, std::span<const std::byte> message) {
    uint64_t word = first_word(identity);
    size_t at = 0;
    while (at + sizeof word <= message.size() && std::memcmp(&message[at], &word, sizeof word) == 0) {
        at += sizeof word;
        word += stride;
    }
    const std::span<const std::byte> rest = message.subspan(at);
    const auto expected = std::as_bytes(std::span(&word, 1));
    const auto wrong = std::mismatch(rest.begin(), rest.end(), expected.begin(), expected.end()).first;
    if (wrong == rest.end()) return std::nullopt;
    if (at == 0 && is_a_pattern(message)) return "was misdelivered: it holds another message's data";
    return fmt::format("is corrupted at byte {}", at + static_cast<size_t>(wrong - rest.begin()));
}

}  // namespace commtrail::replay
