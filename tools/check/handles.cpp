#include "tools/check/handles.hpp"

#include <fmt/format.h>

#include "output/model/definition_labels.hpp"

namespace commtrail::checking {

void HandleCheck::open(const Occurrence& at, Fault fault, uint32_t id, uint64_t transfer) {
    // The program need not free what MPI gives it at the start: the world, itself, and the way to its parent.
    const FunctionKind kind = function_kind(evidence_.definitions, at.call.region);
    if (at.call.region == RegionId::none || starts_mpi(kind) || kind == FunctionKind::get_parent) return;
    open_.emplace(Handle{fault, at.rank, id, transfer}, at);
}

void HandleCheck::close(const Occurrence& at, Fault fault, uint32_t id, uint64_t transfer) {
    if (const auto found = open_.find({fault, at.rank, id, transfer}); found != open_.end()) open_.erase(found);
}

std::string HandleCheck::describe(Fault fault, uint32_t id) const {
    const Definitions& definitions = evidence_.definitions;
    if (fault == Fault::leaked_communicator || fault == Fault::leaked_window) {
        return fmt::format("creates {}, which it never frees", fault == Fault::leaked_window
                                                                   ? window_label(definitions, WindowId{id})
                                                                   : comm_label(definitions, CommId{id}));
    }
    const std::string path = printable(definitions.name(definitions.files[FileId{id}].path));
    return fault == Fault::leaked_file ? fmt::format("opens {}, which it never closes", path)
                                       : fmt::format("starts a transfer on {} that is never completed", path);
}

void HandleCheck::finish() {
    for (const auto& [handle, occurrence] : open_) {
        const Fault fault = std::get<Fault>(handle);
        const Evidence::RankState state = evidence_.state(occurrence.rank);
        if (evidence_.is_live || (state.cut_short && !state.finalizes) ||
            evidence_.doubt(state.paused || state.end_is_hidden))
            continue;
        evidence_.findings.add(fault, occurrence, 0, [&, id = std::get<2>(handle)] { return describe(fault, id); });
    }
}

}  // namespace commtrail::checking
