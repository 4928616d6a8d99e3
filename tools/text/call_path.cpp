#include "tools/text/call_path.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "output/model/definition_labels.hpp"

namespace commtrail {

std::string_view PathFrame::function_key() const {
    if (!function.empty()) return function;
    return std::string_view(place).substr(0, place.rfind("+0x"));
}

CallPath call_path(const Definitions& definitions, SiteId site) {
    CallPath path;
    for (const SiteId frame : path_of(definitions, site)) {
        const bool is_named = !definitions.sites[frame].function.empty();
        path.push_back({is_named ? function_label(definitions, frame) : "", place_label(definitions, frame)});
    }
    return path;
}

std::string path_line(std::span<const PathFrame> path) {
    std::string line;
    for (const PathFrame& frame : path) line += (line.empty() ? "" : " <- ") + site_label(frame.function, frame.place);
    return line;
}

std::string path_paragraph(std::string_view opening, std::span<const PathFrame> path) {
    constexpr size_t inner_labels = 9;
    constexpr size_t outer_labels = 3;
    constexpr size_t width = 120;

    std::vector<std::string> labels;
    for (size_t first = 0, end = 0; first < path.size(); first = end) {
        while (end < path.size() && path[end] == path[first]) ++end;
        labels.push_back(site_label(path[first].function, path[first].place));
        if (end - first > 1) labels.back() += fmt::format(" {} times", end - first);
    }
    if (labels.size() > inner_labels + outer_labels + 1) {
        labels[inner_labels] = fmt::format("{} more", labels.size() - inner_labels - outer_labels);
        labels.erase(labels.begin() + inner_labels + 1, labels.end() - outer_labels);
    }

    std::string text;
    std::string line = fmt::format("      {}", opening);
    for (const std::string& label : labels) {
        const std::string part = (&label == labels.data() ? " " : " <- ") + label;
        if (&label != labels.data() && line.size() + part.size() > width) {
            text += line + '\n';
            line = "       ";
        }
        line += part;
    }
    return text + line + '\n';
}

void to_json(Json& json, const PathFrame& frame) { json = {{"function", frame.function}, {"site", frame.place}}; }

void from_json(const Json& json, PathFrame& frame) {
    json.at("function").get_to(frame.function);
    json.at("site").get_to(frame.place);
}

}  // namespace commtrail
