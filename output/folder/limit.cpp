#include "output/folder/limit.hpp"

#include <fmt/format.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "output/base/host.hpp"
#include "output/base/labels.hpp"
#include "output/base/whole_number.hpp"
#include "output/journal/writer.hpp"

namespace commtrail {
namespace {

/// Of half of the free space. It has no bound where the file system does not tell.
uint64_t share_of(const TraceFolder& folder, int32_t ranks) {
    struct statvfs facts {};
    if (statvfs(folder.path().c_str(), &facts) != 0 || facts.f_blocks == 0) return UINT64_MAX;
    return facts.f_bavail * facts.f_frsize / 2 / static_cast<uint64_t>(std::max(ranks, 1));
}

int32_t ranks_on_this_node(int32_t ranks) {
    for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
        if (const auto count = whole_number<int32_t>(environment_value(variable))) return std::min(*count, ranks);
    }
    return static_cast<int32_t>(std::min<long>(sysconf(_SC_NPROCESSORS_CONF), ranks));
}

}  // namespace

journal::Limit limit_of_rank(const Settings& settings, const TraceFolder& folder, const TraceFolder& home,
                             int32_t ranks) {
    // Journal and archive exist side by side at the end of a job, and together stay under 2 MB.
    if (settings.profile) return {1400 << 10, 512 << 10, "--profile"};
    if (settings.max_size != 0)
        return {settings.max_size, settings.max_size, fmt::format("--max-size {}", bytes_label({settings.max_size}))};

    uint64_t share = share_of(folder, ranks);
    if (home.path() != folder.path()) share = std::min(share, share_of(home, ranks_on_this_node(ranks)));
    if (share == UINT64_MAX) return {};
    // An archive is several times as large as its journal. A pack is as large, and passes through a file of that size.
    const uint64_t journal = std::max(share / (settings.pack ? 4 : 5), journal::Writer::smallest_budget);
    constexpr uint64_t smallest_archive = 256 << 10;
    return {journal, std::max(share, journal + smallest_archive) - journal,
            "a trace takes at most half of the free space"};
}

}  // namespace commtrail
