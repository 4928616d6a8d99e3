#include "output/model/definition_labels.hpp"

#include <fmt/format.h>

namespace commtrail {

std::string site_label(const Definitions& definitions, SiteId site) {
    if (!definitions.sites.contains(site)) return {};
    const Site& place = definitions.sites[site];
    const std::string file = printable(std::string_view(place.file).substr(place.file.rfind('/') + 1));
    return place.line == 0 ? file : fmt::format("{}:{}", file, place.line);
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
