#include "output/trace.hpp"

#include "output/error.hpp"
#include "output/otf2/reader.hpp"

namespace commtrail {

std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, const ReadOptions& /*options*/) {
    if (const auto anchor = otf2::find_anchor(path); !anchor.empty()) return otf2::open_archive(anchor);
    throw Error("{} is not a trace", path.string());
}

}  // namespace commtrail
