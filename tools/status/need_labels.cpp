#include "tools/status/need_labels.hpp"

#include <algorithm>

#include "output/model/definition_labels.hpp"

namespace commtrail {

OpenRequest describe_need(const Definitions& definitions, const Need& need, WorldRank rank) {
    OpenRequest shown{need.kind == Need::Kind::send         ? "send"
                      : need.kind == Need::Kind::receive    ? "receive"
                      : need.kind == Need::Kind::collective ? "collective"
                      : need.kind == Need::Kind::lock       ? "lock"
                                                            : "other"};
    if (need.comm == CommId::none) return shown;
    shown.comm = comm_label(definitions, need.comm);
    const WorldRank peer = definitions.world_rank(need.comm, rank, need.peer);
    if (peer != WorldRank::none || need.peer == Rank::any) shown.peer = raw(peer);
    if (need.tag != Tag::none) {
        shown.tag = std::max(raw(need.tag), -1);
        shown.tag_label = tag_label(definitions, need.tag);
    }
    if (need.object.kind == journal::OpenHandle::Kind::window)
        shown.object = window_label(definitions, WindowId{need.object.id});
    if (need.object.kind == journal::OpenHandle::Kind::file)
        shown.object = printable(definitions.name(definitions.files[FileId{need.object.id}].path));
    return shown;
}

void show_arguments(const OpenRequest& arguments, ThreadStatus& thread) {
    thread.comm = arguments.comm;
    thread.object = arguments.object;
    thread.peer = arguments.peer;
    thread.tag = arguments.tag;
    thread.tag_label = arguments.tag_label;
}

}  // namespace commtrail
