// The 128-bit identity of a run, communicator, window or open file.
#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace commtrail {

struct Uuid {
    uint64_t high = 0;
    uint64_t low = 0;

    static Uuid random();
    static Uuid of_text(std::string_view text);
    static std::optional<Uuid> parse(std::string_view text);

    /// The UUID of an object that is derived from this one. The same `facts` give the same UUID on every rank.
    Uuid child(std::initializer_list<uint64_t> facts) const;
    /// In the usual 8-4-4-4-12 form.
    std::string text() const;
    bool is_nil() const { return high == 0 && low == 0; }

    friend auto operator<=>(const Uuid&, const Uuid&) = default;
};

struct UuidHash {
    size_t operator()(const Uuid& uuid) const { return uuid.high ^ uuid.low; }
};

}  // namespace commtrail
