#include "output/model/definition_labels.hpp"

#include <fmt/format.h>

#include "output/model/function_names.hpp"

namespace commtrail {

static std::string file_label(std::string_view path) { return printable(path.substr(path.rfind('/') + 1)); }

std::string site_label(const std::string& function, const std::string& place) {
    return function.empty() || place.empty() ? function + place : fmt::format("{} ({})", function, place);
}

std::string site_label(const Definitions& definitions, SiteId site) {
    const bool is_named = definitions.sites.contains(site) && !definitions.sites[site].function.empty();
    return site_label(is_named ? function_label(definitions, site) : "", place_label(definitions, site));
}

std::string function_label(const Definitions& definitions, SiteId site) {
    if (!definitions.sites.contains(site)) return {};
    const Site& frame = definitions.sites[site];
    if (!frame.function.empty()) return printable(short_function_name(frame.function));
    const std::string file = file_label(std::string_view(frame.file).substr(0, frame.file.rfind("+0x")));
    return file.empty() ? "unknown code" : "code in " + file;
}

std::string place_label(const Definitions& definitions, SiteId site) {
    if (!definitions.sites.contains(site)) return {};
    const Site& frame = definitions.sites[site];
    return frame.line == 0 ? file_label(frame.file) : fmt::format("{}:{}", file_label(frame.file), frame.line);
}

std::vector<SiteId> path_of(const Definitions& definitions, SiteId site) {
    std::vector<SiteId> path;
    for (; definitions.sites.contains(site); site = definitions.sites[site].caller) path.push_back(site);
    return path;
}

std::string comm_label(const Definitions& definitions, CommId comm) {
    if (!definitions.comms.contains(comm)) return "an unknown communicator";
    const std::string_view name = definitions.name(definitions.comms[comm].name);
    return name.empty() ? fmt::format("comm {}", raw(comm)) : printable(name);
}

std::string window_label(const Definitions& definitions, WindowId window) {
    const std::string_view name = definitions.name(definitions.windows[window].name);
    return name.empty() ? fmt::format("window {}", raw(window)) : printable(name);
}

std::string tag_label(const Definitions& definitions, Tag tag) {
    if (tag == Tag::any) return "any";
    const auto named = definitions.tag_names.find(tag);
    if (named == definitions.tag_names.end()) return std::to_string(raw(tag));
    return fmt::format("{}({})", printable(definitions.name(named->second)), raw(tag));
}

}  // namespace commtrail
