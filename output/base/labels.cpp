#include "output/base/labels.hpp"

#include <fmt/compile.h>

#include <array>
#include <cmath>
#include <locale>

namespace commtrail {
namespace {

/// The bytes of the first character of `text`, or 0 if that is a control character or not valid UTF-8.
size_t printable_length(std::string_view text) {
    if (text[0] >= ' ' && text[0] <= '~') return 1;
    const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
    const auto* begin = reinterpret_cast<const char8_t*>(text.data());
    const char8_t* end = begin;
    std::mbstate_t state{};
    char32_t code = 0;
    char32_t* after = nullptr;
    utf8.in(state, begin, begin + text.size(), end, &code, &code + 1, after);
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < 0xa0 || is_surrogate ? 0 : static_cast<size_t>(end - begin);
}

}  // namespace

std::string bytes_label(Bytes bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto amount = static_cast<double>(bytes.value);
    size_t unit = 0;
    for (; amount >= 1024; amount /= 1024) ++unit;
    return fmt::format("{:.{}f} {}", amount, amount == std::floor(amount) ? 0 : 1, units[unit]);
}

std::string seconds_label(double seconds) {
    const double size = std::abs(seconds);
    if (!(size < 0.1) || size == 0) return fmt::format("{:.2f} s", seconds);
    // A listing has one on each line, and whole numbers are much quicker to spell.
    const char* sign = seconds < 0 ? "-" : "";
    const long nanoseconds = std::lround(size * 1e9);
    if (nanoseconds < 1000) return fmt::format(FMT_COMPILE("{}{} ns"), sign, nanoseconds);
    const auto [tenth, unit] = nanoseconds < 1'000'000 ? std::pair(100, "us") : std::pair(100'000, "ms");
    const long tenths = (nanoseconds + tenth / 2) / tenth;
    return fmt::format(FMT_COMPILE("{}{}.{} {}"), sign, tenths / 10, tenths % 10, unit);
}

std::string percent_label(double share) {
    return fmt::format("{:.{}f}%", share * 100, share < 0.0995 && share > 0 ? 1 : 0);
}

std::string count_label(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string count_label(uint64_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count_label(count), thing, count == 1 ? "" : "s");
}

std::string ranks_label(std::span<const WorldRank> ranks) {
    constexpr size_t widest = 48;
    std::string label = ranks.size() == 1 ? "rank " : "ranks ";
    for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
        if (label.size() > widest) return label + fmt::format(" and {} more", ranks.size() - first);
        while (last + 1 < ranks.size() && raw(ranks[last + 1]) == raw(ranks[last]) + 1) ++last;
        label += fmt::format("{}{}", first == 0 ? "" : ",", raw(ranks[first]));
        if (last > first) label += fmt::format("-{}", raw(ranks[last]));
    }
    return label;
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const size_t length = printable_length(text);
        if (length != 0) {
            result += text.substr(0, length);
        } else {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        }
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

}  // namespace commtrail
