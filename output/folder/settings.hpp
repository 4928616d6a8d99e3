// The options of a traced run. Each is a flag of `commtrail run` and a COMMTRAIL_ variable, and is declared once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace commtrail {

struct Settings {
    static constexpr uint32_t deepest_call_path = 128;

    std::filesystem::path output = "commtrail-trace";
    uint32_t call_depth = 1;
    uint32_t sample_rate = 100;
    uint64_t max_size = 0;
    bool profile = false;
    std::optional<uint64_t> reserve;
    std::filesystem::path scratch;
    uint32_t collectors = 0;  ///< 0 is one for each node, with `scratch` or `pack`.
    bool pack = false;
    std::filesystem::path tag_names;
    bool monotonic_clock = false;
    bool queries = false;
    bool all_calls = false;  ///< Short local calls are stored one by one, and not only counted.
    bool keep_arguments = false;
    bool quiet = false;
    uint64_t start_timeout_seconds = 20;

    /// Reads the COMMTRAIL_ variables. One that is bad or unknown adds a sentence to `complaints`, and has no effect.
    static Settings from_environment(std::vector<std::string>& complaints);
};

struct Setting {
    std::string_view name;   ///< Of the flag, without its dashes.
    std::string_view value;  ///< What the help calls its value; empty for a switch.
    std::string_view help;
    /// Throws an Error that says what a right value is.
    void (*parse)(std::string_view text, Settings& into);

    std::string variable() const;
    bool is_path() const { return value == "DIR" || value == "FILE"; }
};

std::span<const Setting> all_settings();

/// A sentence for each unknown COMMTRAIL_ variable that resembles a setting, such as COMMTRAIL_OUTPUT_DIR.
std::vector<std::string> doubtful_variables();

/// Tells a spawned job which trace it belongs to.
inline constexpr const char* parent_variable = "COMMTRAIL_PARENT";

/// `1048576`, `512K`, `1.5 GiB`. The units are powers of 1024. Throws an Error.
uint64_t parse_size(std::string_view text);

}  // namespace commtrail
