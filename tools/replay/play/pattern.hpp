// The contents of a message under --check-data.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "commset/ids.hpp"

namespace commtrail::replay {

struct Identity {
    CommId comm{};
    WorldRank from{};
    WorldRank to{};
    Tag tag{};
    uint64_t serial = 0;  ///< Differs for each message of the sender.
};

void fill_pattern(const Identity& identity, std::span<std::byte> message);
/// What is wrong with the message, if anything.
std::optional<std::string> find_fault(const Identity& identity, std::span<const std::byte> message);

}  // namespace commtrail::replay
