#include "tools/print/labeller.hpp"

#include <algorithm>
#include <array>

#include "output/model/definition_labels.hpp"
#include "tools/text/call_path.hpp"
#include "tools/text/json_text.hpp"

namespace commtrail::listing {

std::string_view operation_name(Operation operation) {
    constexpr std::array<std::string_view, raw(Operation::destroy_handle) + 1> names{"Barrier",
                                                                                     "Bcast",
                                                                                     "Gather",
                                                                                     "Gatherv",
                                                                                     "Scatter",
                                                                                     "Scatterv",
                                                                                     "Allgather",
                                                                                     "Allgatherv",
                                                                                     "Alltoall",
                                                                                     "Alltoallv",
                                                                                     "Alltoallw",
                                                                                     "Allreduce",
                                                                                     "Reduce",
                                                                                     "Reduce_scatter",
                                                                                     "Scan",
                                                                                     "Exscan",
                                                                                     "Reduce_scatter_block",
                                                                                     "Create_handle",
                                                                                     "Destroy_handle"};
    return names.at(raw(operation));
}

Labeller::Labeller(const Definitions& definitions, Style style)
    : definitions_(definitions),
      style_(style),
      nanoseconds_per_tick_(1e9 / static_cast<double>(definitions.timeline.ticks_per_second)) {}

template <typename Spell>
std::string_view Labeller::remembered(Labels& labels, uint64_t key, Spell spell) {
    // Sizes are often multiples of a power of two, and the map goes by the low bits. The mixing is one to one.
    key *= 0x9e3779b97f4a7c15;
    key ^= key >> 32;
    if (const auto known = labels.find(key); known != labels.end()) return known->second;
    constexpr size_t most_kept = 1 << 16;
    if (labels.size() == most_kept) labels.clear();
    return labels[key] = style_ == Style::json ? json_string(spell()) : printable(spell());
}

std::string_view Labeller::region(RegionId region) {
    return remembered(regions_, raw(region), [&] {
        const Region& row = definitions_.regions[region];
        const bool shortened = style_ == Style::text && row.is_mpi() && row.name.starts_with("MPI_");
        return std::string_view(row.name).substr(shortened ? 4 : 0);
    });
}

std::string_view Labeller::site(SiteId site) {
    return remembered(sites_, raw(site), [&] {
        return style_ == Style::json ? place_label(definitions_, site) : site_label(definitions_, site);
    });
}

std::string_view Labeller::path(SiteId site) {
    return remembered(paths_, raw(site), [&] { return path_line(call_path(definitions_, site)); });
}

std::string_view Labeller::callers(SiteId site) {
    return remembered(callers_, raw(site), [&] {
        constexpr size_t most_functions = 4;
        const std::vector<SiteId> path = path_of(definitions_, site);
        std::string text;
        for (size_t i = 0; i < std::min(path.size(), most_functions); ++i)
            text += (i == 0 ? "" : " <- ") + function_label(definitions_, path[i]);
        return path.size() > most_functions ? text + " <- ..." : text;
    });
}

std::string_view Labeller::comm(CommId comm) {
    return remembered(comms_, raw(comm), [&] { return comm_label(definitions_, comm); });
}

std::string_view Labeller::window(WindowId window) {
    return remembered(windows_, raw(window), [&] { return window_label(definitions_, window); });
}

std::string_view Labeller::name(NameId name) {
    return remembered(names_, raw(name), [&] { return definitions_.name(name); });
}

std::string_view Labeller::tag(Tag tag) {
    return remembered(tags_, static_cast<uint32_t>(tag), [&] { return tag_label(definitions_, tag); });
}

std::string_view Labeller::bytes(Bytes bytes) {
    return remembered(sizes_, bytes.value, [&] { return bytes_label(bytes); });
}

}  // namespace commtrail::listing
