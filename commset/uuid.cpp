#include "commset/uuid.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <charconv>
#include <system_error>

namespace commtrail {
namespace {

// RFC 9562 reserves version 8 for UUIDs whose bits an application derives in its own way.
Uuid stamped(uint64_t high, uint64_t low) {
    return {(high & ~uint64_t{0xf000}) | 0x8000, (low >> 2) | (uint64_t{1} << 63)};
}

Uuid hashed(const void* data, size_t size) {
    const XXH128_hash_t hash = XXH3_128bits(data, size);
    return stamped(hash.high64, hash.low64);
}

}  // namespace

Uuid Uuid::random() {
    Uuid bits;
    if (getentropy(&bits, sizeof bits) != 0) throw std::system_error(errno, std::generic_category(), "getentropy");
    return stamped(bits.high, bits.low);
}

Uuid Uuid::of_text(std::string_view text) { return hashed(text.data(), text.size()); }

std::optional<Uuid> Uuid::parse(std::string_view text) {
    std::string digits(text);
    std::erase(digits, '-');
    if (digits.size() != 32) return std::nullopt;
    Uuid uuid;
    std::from_chars(digits.data(), digits.data() + 16, uuid.high, 16);
    std::from_chars(digits.data() + 16, digits.data() + 32, uuid.low, 16);
    return uuid.text() == text ? std::optional(uuid) : std::nullopt;
}

Uuid Uuid::child(std::initializer_list<uint64_t> facts) const {
    const XXH128_hash_t of_facts = XXH3_128bits(facts.begin(), facts.size() * sizeof(uint64_t));
    const uint64_t words[] = {high, low, of_facts.high64, of_facts.low64};
    return hashed(words, sizeof words);
}

std::string Uuid::text() const {
    return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, (high >> 16) & 0xffff, high & 0xffff,
                       low >> 48, low & 0xffffffffffff);
}

}  // namespace commtrail
