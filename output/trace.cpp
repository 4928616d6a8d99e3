#include "output/trace.hpp"

#include "output/error.hpp"

namespace commtrail {

std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, const ReadOptions& /*options*/) {
    throw Error("{} is not a trace", path.string());
}

}  // namespace commtrail
