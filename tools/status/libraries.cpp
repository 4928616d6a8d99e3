#include "tools/status/libraries.hpp"

#include <algorithm>
#include <filesystem>

#include "output/model/definition_labels.hpp"

namespace commtrail {

Library library_named(std::string_view name) {
    const auto is_any_of = [&](std::initializer_list<std::string_view> starts) {
        return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
    };
    if (is_any_of({"libc.so", "libc-", "libm.so", "libpthread", "ld-linux", "linux-vdso", "[vdso]"})) return Library::c;
    if (is_any_of({"libmpi", "libopen-", "libpmix", "mca_", "libucs.", "libucp.", "libfabric", "libpsm"}))
        return Library::mpi;
    if (is_any_of(
            {"libgomp", "libomp", "libiomp", "libopenblas", "libscipy_openblas", "libtbb", "libcuda.", "libhsa-"}))
        return Library::thread_pool;
    return Library::other;
}

Library library_of(const Definitions& definitions, SiteId frame) {
    const ModuleId module = definitions.sites[frame].module;
    if (!definitions.modules.contains(module)) return Library::other;
    return library_named(std::filesystem::path(definitions.modules[module].path).filename().string());
}

bool passes_through_mpi(const Definitions& definitions, SiteId site) {
    return std::ranges::any_of(path_of(definitions, site),
                               [&](SiteId frame) { return library_of(definitions, frame) == Library::mpi; });
}

}  // namespace commtrail
