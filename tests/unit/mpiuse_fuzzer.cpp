// The libFuzzer target for the reader of SWIFT logs: make fuzz-mpiuse
#include <cstdlib>

#include "output/base/error.hpp"
#include "tests/unit/mpiuse_text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    using namespace commtrail;
    try {
        const std::unique_ptr<mpiuse::Log> log = mpiuse::log_of({{data, size}});
        const Definitions& definitions = log->definitions();
        for (uint32_t location = 0; location < std::min<size_t>(definitions.locations.size(), 16); ++location) {
            Ticks latest{};
            for_each_event(*log, LocationId{location}, [&](const Event& event) {
                if (event.time < latest || event.time > definitions.timeline.end) std::abort();
                latest = event.time;
                const auto* send = std::get_if<event::Send>(&event.body);
                if (send != nullptr && definitions.world_rank(send->comm, {}, send->to) == WorldRank::none)
                    std::abort();
            });
        }
    } catch (const Error&) {
        // Refusing is right for most inputs.
    }
    return 0;
}
