#include "tools/analysis/frames.hpp"

#include <algorithm>
#include <array>

#include "output/model/definition_labels.hpp"

namespace commtrail::analysis {

Frames::Facts Frames::facts(SiteId site) const {
    constexpr std::array openmp{"libgomp", "libomp", "libiomp"};
    constexpr std::array runtimes{"libc.so",    "libm.so",      "libmvec",   "libpthread", "ld-linux",
                                  "linux-vdso", "[vdso]",       "libstdc++", "libc++",     "libgfortran",
                                  "libgcc_s",   "libcommtrail", "python3",   "libpython"};
    if (!definitions_.sites.contains(site)) return {};
    Facts& known = facts_.grow_to(site);
    if (known.function != FunctionId::none) return known;

    const Site& frame = definitions_.sites[site];
    std::string_view module = frame.line == 0 ? std::string_view(frame.file) : "";  // Then it is `module+0xoffset`.
    if (definitions_.modules.contains(frame.module)) module = definitions_.modules[frame.module].path;
    module.remove_prefix(module.rfind('/') + 1);
    const auto is_module = [&](const char* start) { return module.starts_with(start); };
    known.is_openmp = std::any_of(openmp.begin(), openmp.end(), is_module);
    known.is_runtime = known.is_openmp || std::any_of(runtimes.begin(), runtimes.end(), is_module) ||
                       frame.file.starts_with("/usr/include/") || frame.function == "_start" ||
                       (module.empty() && frame.function.empty() && frame.line == 0);
    known.function = id_of(function_label(definitions_, site));
    return known;
}

FunctionId Frames::id_of(std::string name) const {
    const auto [entry, is_new] = ids_.try_emplace(std::move(name));
    if (is_new) entry->second = names_.add(entry->first);
    return entry->second;
}

std::string_view Frames::telling_name(SiteId site) const {
    SiteId named = site;
    while (named != SiteId::none && definitions_.sites[named].function.empty()) named = caller(named);
    if (named == site || named == SiteId::none) return name(function(site));
    return name(id_of(std::string(name(function(site))) + " under " + function_label(definitions_, named)));
}

bool Frames::is_under_openmp(SiteId site) const {
    while (site != SiteId::none && !facts(site).is_openmp) site = caller(site);
    return site != SiteId::none;
}

bool Frames::is_idle_in_openmp(SiteId site) const {
    while (site != SiteId::none && is_runtime(site) && !facts(site).is_openmp) site = caller(site);
    return facts(site).is_openmp;
}

SiteId Frames::calling_function(SiteId site) const {
    const FunctionId callee = function(site);
    while (site != SiteId::none && (function(site) == callee || is_runtime(site))) site = caller(site);
    return site;
}

}  // namespace commtrail::analysis
