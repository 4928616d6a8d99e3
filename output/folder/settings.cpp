#include "output/folder/settings.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "output/base/error.hpp"
#include "output/base/host.hpp"
#include "output/base/spelling.hpp"
#include "output/base/whole_number.hpp"
#include "output/journal/writer.hpp"

namespace commtrail {
namespace {

std::string upper_case(std::string_view text) {
    std::string result(text);
    for (char& letter : result)
        letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    return result;
}

uint32_t parse_number(std::string_view text, uint32_t least, uint32_t most) {
    const auto number = whole_number<uint32_t>(text);
    if (!number || *number < least || *number > most) {
        throw Error("'{}' is not a whole number from {} to {}", text, least, most);
    }
    return *number;
}

bool parse_switch(std::string_view text) {
    const std::string word = upper_case(text);
    if (word == "1" || word == "YES" || word == "TRUE" || word == "ON") return true;
    if (word == "0" || word == "NO" || word == "FALSE" || word == "OFF") return false;
    throw Error("'{}' is neither 1 nor 0", text);
}

constexpr Setting settings[] = {
    {"output", "DIR", "The trace folder (default: commtrail-trace, or the next free commtrail-trace-N)",
     [](std::string_view text, Settings& into) { into.output = text; }},
    {"call-depth", "N",
     "Write calling-context events with up to N frames, for Vampir's stack view (default: 1, plain events)",
     [](std::string_view text, Settings& into) {
         into.call_depth = parse_number(text, 1, Settings::deepest_call_path);
     }},
    {"sample-rate", "HZ", "Samples a second of each thread (default: 100; 0 for none)",
     [](std::string_view text, Settings& into) { into.sample_rate = parse_number(text, 0, 1000); }},
    {"max-size", "SIZE",
     "Keep totals and the most recent events, within SIZE per rank (default: half of the free space for all)",
     [](std::string_view text, Settings& into) {
         const uint64_t size = parse_size(text);
         if (size < journal::Writer::smallest_budget) throw Error("'{}' is less than the smallest budget, 1M", text);
         into.max_size = size;
     }},
    {"profile", "", "Keep only totals and the last calls, in under 2 MB per rank",
     [](std::string_view text, Settings& into) { into.profile = parse_switch(text); }},
    {"reserve", "SIZE", "Leave this much of the file system free (default: a tenth, at most 4G)",
     [](std::string_view text, Settings& into) { into.reserve = parse_size(text); }},
    {"scratch", "DIR", "Keep the journals in this folder of each node, and let collectors write the trace",
     [](std::string_view text, Settings& into) { into.scratch = text; }},
    {"collectors", "N", "How many ranks write for the others (default with --scratch or --pack: one on each node)",
     [](std::string_view text, Settings& into) { into.collectors = parse_number(text, 1, most_ranks); }},
    {"pack", "", "Write one compressed file for each collector, in place of two files for each thread",
     [](std::string_view text, Settings& into) { into.pack = parse_switch(text); }},
    {"tag-names", "FILE", "Name message tags, from lines such as '7 Solution'",
     [](std::string_view text, Settings& into) { into.tag_names = text; }},
    {"clock", "auto|monotonic", "The processor's counter where it can be trusted, or always the monotonic clock",
     [](std::string_view text, Settings& into) {
         if (text != "auto" && text != "monotonic") throw Error("'{}' is neither auto nor monotonic", text);
         into.monotonic_clock = text == "monotonic";
     }},
    {"queries", "", "Record pure queries too, such as MPI_Wtime and MPI_Comm_rank",
     [](std::string_view text, Settings& into) { into.queries = parse_switch(text); }},
    {"all-calls", "", "Store short local calls one by one, such as MPI_Type_commit (default: count them)",
     [](std::string_view text, Settings& into) { into.all_calls = parse_switch(text); }},
    {"keep-arguments", "", "Store the program's arguments in the trace",
     [](std::string_view text, Settings& into) { into.keep_arguments = parse_switch(text); }},
    {"quiet", "", "Print no summary", [](std::string_view text, Settings& into) { into.quiet = parse_switch(text); }},
    {"start-timeout", "SECONDS", "How long after MPI_Init to wait for ranks that may lack the tracer (default: 20)",
     [](std::string_view text, Settings& into) { into.start_timeout_seconds = parse_number(text, 1, 86400); }},
};

constexpr std::string_view variable_prefix = "COMMTRAIL_";

/// A sentence for each unknown COMMTRAIL_ variable for which `nearest` names a known one.
std::vector<std::string> unknown_variables(decltype(nearest_word) nearest) {
    // Without the prefix, beside which any two short names look alike.
    std::vector<std::string> known{"MPI"};
    for (const Setting& setting : settings) known.push_back(setting.variable().substr(variable_prefix.size()));
    std::vector<std::string> sentences;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        const std::string_view variable = std::string_view(*entry).substr(0, std::string_view(*entry).find('='));
        if (!variable.starts_with(variable_prefix)) continue;
        const std::string_view name = variable.substr(variable_prefix.size());
        if (const std::string meant = nearest(upper_case(name), known); !meant.empty() && meant != name)
            sentences.push_back(
                fmt::format("{} is not a setting; did you mean {}{}?", variable, variable_prefix, meant));
    }
    return sentences;
}

}  // namespace

std::span<const Setting> all_settings() { return settings; }

std::string Setting::variable() const {
    std::string result = std::string(variable_prefix) + upper_case(name);
    std::replace(result.begin(), result.end(), '-', '_');
    return result;
}

Settings Settings::from_environment(std::vector<std::string>& complaints) {
    Settings result;
    for (const Setting& setting : settings) {
        const std::string text = environment_value(setting.variable().c_str());
        try {
            if (!text.empty()) setting.parse(text, result);
        } catch (const Error& error) {
            complaints.push_back(fmt::format("--{} ({}): {}", setting.name, setting.variable(), error.what()));
        }
    }
    if (result.profile && std::exchange(result.max_size, 0) != 0)
        complaints.emplace_back(
            "--max-size (COMMTRAIL_MAX_SIZE): --profile has a limit of its own. Give only one of the two.");
    // Sites set variables of their own, such as COMMTRAIL_ROOT, so only a near miss is surely a mistake.
    for (std::string& sentence : unknown_variables(misspelt_word)) complaints.push_back(std::move(sentence));
    return result;
}

std::vector<std::string> doubtful_variables() { return unknown_variables(nearest_word); }

uint64_t parse_size(std::string_view text) {
    double amount = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), amount);
    std::string unit = upper_case({end, text.end()});
    std::erase(unit, ' ');
    if (unit.ends_with('B')) unit.resize(unit.size() - (unit.size() == 3 && unit[1] == 'I' ? 2 : 1));
    const size_t power = unit.empty()       ? 0
                         : unit.size() == 1 ? std::string_view(" KMGT").find(unit[0])
                                            : std::string::npos;
    const double bytes = power == std::string::npos ? -1 : std::ldexp(amount, static_cast<int>(10 * power));
    if (error != std::errc() || !(bytes >= 0 && bytes < 0x1p62))
        throw Error("'{}' is not a size such as 500M or 2G", text);
    return static_cast<uint64_t>(bytes);
}

}  // namespace commtrail
