#include "output/model/arguments.hpp"

#include <fmt/format.h>

#include "output/base/labels.hpp"
#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail {

std::string argument_text(const Definitions& definitions, const event::Argument& argument) {
    std::string text = printable(definitions.name(argument.text));
    const auto bytes = [](int64_t number) { return bytes_label({static_cast<uint64_t>(number)}); };
    switch (argument.kind) {
        case ArgumentKind::invalid:
            // The phrase comes from a file, so it must not become a format string.
            for (const auto& [mark, number] : {std::pair("{0}", argument.value), std::pair("{1}", argument.detail)}) {
                if (const size_t at = text.find(mark); at != std::string::npos)
                    text.replace(at, 3, std::to_string(number));
            }
            return "passes " + text;
        case ArgumentKind::rejected: return "fails with " + text;
        case ArgumentKind::overlap:
            return fmt::format("{} a buffer that shares {} with {}", text,
                               argument.value == 0 ? "memory" : bytes(argument.value),
                               argument.detail == 0 ? "its own send buffer" : "that of an open request");
        case ArgumentKind::unequal_sizes:
            return fmt::format("moves {} into a buffer of {}", bytes(argument.value), bytes(argument.detail));
        default: return text;
    }
}

}  // namespace commtrail
