// Sends, receives and probes.
#include "wrappers/calls/completion.hpp"
#include "wrappers/calls/families.hpp"

namespace commtrail {
namespace {

using Kind = Request::Kind;
using journal::record::ExpectInto;

/// As `Awaited::received`.
[[gnu::always_inline]] inline Bytes room_of(int64_t count, MPI_Datatype type) {
    return bytes_of(count, type) + Bytes{1};
}

/// Empty for MPI_PROC_NULL, which is negative in every MPI.
[[gnu::always_inline]] inline event::Send announce_send(Call& call, MPI_Comm comm, int to, int tag, int64_t count,
                                                        MPI_Datatype type, bool nonblocking) {
    if (to < 0) return {};
    const event::Send send{id_of(comm),           Rank{to},
                           tag_of(tag),           SendMode::standard,
                           bytes_of(count, type), nonblocking ? call.new_request() : RequestId::none};
    call.announce(send);
    return send;
}

[[gnu::always_inline]] inline event::ReceivePost announce_post(Call& call, MPI_Comm comm, int from, int tag) {
    if (from == MPI_PROC_NULL) return {};
    const CommId id = id_of(comm);
    const event::ReceivePost post{call.new_request(), id, rank_of(from), tag_of(tag)};
    call.announce(post);
    return post;
}

[[gnu::always_inline]] inline CommId expect(Call& call, MPI_Comm comm, int from, int tag, Bytes room = {}) {
    const CommId id = id_of(comm);
    if (from != MPI_PROC_NULL) call.announce(ExpectInto{{id, rank_of(from), tag_of(tag)}, room});
    return id;
}

[[gnu::always_inline]] inline Request& keep(Request& request, RequestId id, CommId comm, Rank peer, Tag tag) {
    request.request = id;
    request.comm = comm;
    request.peer = peer;
    request.tag = tag;
    request.active = id != RequestId::none;
    return request;
}

Request& keep_persistent(Call& call, MPI_Request* variable, Kind kind, MPI_Comm comm, int peer, int tag) {
    Request& request = call.opened(variable, peer == MPI_PROC_NULL ? Kind::opaque : kind);
    request.persistent_on = key_of(comm);
    return keep(request, RequestId::none, id_of(comm), rank_of(peer), tag_of(tag));
}

constexpr auto blocking_send = [](auto& call, const void*, auto count, MPI_Datatype type, int to, int tag,
                                  MPI_Comm comm) {
    announce_send(call, comm, to, tag, count, type, false);
    return call.forward();
};

constexpr auto nonblocking_send = [](auto& call, const void*, auto count, MPI_Datatype type, int to, int tag,
                                     MPI_Comm comm, MPI_Request* request) {
    const event::Send send = announce_send(call, comm, to, tag, count, type, true);
    return call.forward([&] { keep(call.opened(request, Kind::send), send.request, send.comm, send.to, send.tag); });
};

template <SendMode mode>
constexpr auto persistent_send =
    [](auto& call, const void*, auto count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* variable) {
        return call.forward([&] {
            Request& request = keep_persistent(call, variable, Kind::send, comm, to, tag);
            request.mode = mode;
            request.sent = bytes_of(count, type);
        });
    };

[[maybe_unused]] constexpr auto partitioned_send = [](auto& call, const void* data, int partitions, MPI_Count count,
                                                      MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Info,
                                                      MPI_Request* request) {
    return persistent_send<SendMode::standard>(call, data, partitions * count, type, to, tag, comm, request);
};

/// Forwards a call that receives, and runs `then(result)` if a message came.
[[gnu::always_inline]] inline int forward_receive(auto& call, auto&& then) {
    const int result = call.forward_unchecked();
    has_delivered(result) ? then(result) : call.fail();
    return result;
}

constexpr auto blocking_receive = [](auto& call, void*, auto count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                                     MPI_Status*& status) {
    const WantedStatus wanted(status);
    const CommId id = expect(call, comm, from, tag, room_of(count, type));
    return forward_receive(call, [&](int result) {
        if (from != MPI_PROC_NULL) call.complete(arrival(id, *status, RequestId::none, result));
    });
};

constexpr auto nonblocking_receive = [](auto& call, void*, auto count, MPI_Datatype type, int from, int tag,
                                        MPI_Comm comm, MPI_Request* request) {
    const event::ReceivePost post = announce_post(call, comm, from, tag);
    return call.forward([&] {
        keep(call.opened(request, Kind::receive), post.request, post.comm, post.from, post.tag).collectives =
            room_of(count, type).value;
    });
};

constexpr auto persistent_receive = [](auto& call, void*, auto count, MPI_Datatype type, int from, int tag,
                                       MPI_Comm comm, MPI_Request* request) {
    return call.forward([&] {
        keep_persistent(call, request, Kind::receive, comm, from, tag).collectives = room_of(count, type).value;
    });
};

[[maybe_unused]] constexpr auto partitioned_receive = [](auto& call, void* data, int partitions, MPI_Count count,
                                                         MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Info,
                                                         MPI_Request* request) {
    return persistent_receive(call, data, partitions * count, type, from, tag, comm, request);
};

/// Serves the blocking form, which ends with a status, and the nonblocking one.
constexpr auto send_and_receive = []<typename Last>(auto& call, const void*, auto count, MPI_Datatype type, int to,
                                                    int send_tag, void* into, auto room, MPI_Datatype room_type,
                                                    int from, int tag, MPI_Comm comm, Last*& last) {
    constexpr bool nonblocking = std::is_same_v<Last, MPI_Request>;
    const event::Send send = announce_send(call, comm, to, send_tag, count, type, nonblocking);
    if constexpr (nonblocking) {
        const event::ReceivePost post = announce_post(call, comm, from, tag);
        return call.forward([&] {
            if (post.request == RequestId::none) {
                keep(call.opened(last, Kind::send), send.request, send.comm, send.to, send.tag);
                return;
            }
            Request& request =
                keep(call.opened(last, Kind::send_and_receive), post.request, post.comm, post.from, post.tag);
            request.second = raw(send.request);
            request.received = bytes_of(room, room_type);
        });
    } else {
        return blocking_receive(call, into, room, room_type, from, tag, comm, last);
    }
};

constexpr auto send_and_replace = [](auto& call, void* data, auto count, MPI_Datatype type, int to, int send_tag,
                                     int from, int tag, MPI_Comm comm, auto*& last) {
    return send_and_receive(call, data, count, type, to, send_tag, data, count, type, from, tag, comm, last);
};

/// A matched message waits in the table of requests, under a key that no request has.
uint64_t message_key(MPI_Message message) { return key_of(message) | uint64_t{1} << 63; }

void probed(Call& call, CommId comm, const MPI_Status& status, const MPI_Message* matched) {
    if (status.MPI_SOURCE < 0) return;
    const event::Receive found = arrival(comm, status, RequestId::none);
    call.complete(event::Probe{comm, found.from, found.tag, found.bytes});
    if (matched == nullptr) return;
    const event::ReceivePost post{call.new_request(), comm, found.from, found.tag};
    call.complete(post);
    keep(call.thread().requests.add(message_key(*matched), matched, Kind::opaque), post.request, comm, post.from,
         post.tag);
}

constexpr auto blocking_matched_probe = [](auto& call, int from, int tag, MPI_Comm comm, MPI_Message* message,
                                           MPI_Status*& status) {
    const WantedStatus wanted(status);
    const CommId id = expect(call, comm, from, tag);
    return call.forward([&] { probed(call, id, *status, message); });
};

constexpr auto blocking_probe = [](auto& call, int from, int tag, MPI_Comm comm, MPI_Status*& status) {
    return blocking_matched_probe(call, from, tag, comm, nullptr, status);
};

constexpr auto polling_matched_probe =
    polling([](auto& call, int from, int tag, MPI_Comm comm, int* found, MPI_Message* message, MPI_Status*& status) {
        const WantedStatus wanted(status);
        return call.forward([&] {
            if (*found != 0) return probed(call, id_of(comm), *status, message);
            call.fruitless({0, raw(id_of(comm)), journal::to_number(rank_of(from)), journal::to_number(tag_of(tag))});
        });
    });

constexpr auto polling_probe =
    polling([](auto& call, int from, int tag, MPI_Comm comm, int* found, MPI_Status*& status) {
        return polling_matched_probe(call, from, tag, comm, found, nullptr, status);
    });

/// Forwards a call that consumes `message`, and then passes what the probe recorded of it to `then`.
int consume(auto& call, const MPI_Message* message, auto&& then) {
    Request* matched = message != nullptr ? call.thread().requests.take(message_key(*message), message) : nullptr;
    const journal::OpenHandle post = matched != nullptr ? *matched : journal::OpenHandle{};
    const int result = forward_receive(call, [&](int error) { then(post, error); });
    if (matched == nullptr) return result;
    if (!has_delivered(result) && *message != MPI_MESSAGE_NULL) {
        RequestTable::put_back(*matched);
        return result;
    }
    if (!has_delivered(result) && post.active) call.complete(event::RequestCancelled{post.request});
    RequestTable::recycle(*matched);
    return result;
}

constexpr auto blocking_matched_receive = [](auto& call, void*, auto, MPI_Datatype, MPI_Message* message,
                                             MPI_Status*& status) {
    const WantedStatus wanted(status);
    return consume(call, message, [&](const journal::OpenHandle& post, int result) {
        if (post.comm != CommId::none) call.complete(arrival(post.comm, *status, post.request, result));
    });
};

constexpr auto nonblocking_matched_receive = [](auto& call, void*, auto, MPI_Datatype, MPI_Message* message,
                                                MPI_Request* request) {
    return consume(call, message, [&](const journal::OpenHandle& post, int) {
        keep(call.opened(request, Kind::receive), post.request, post.comm, post.peer, post.tag);
    });
};

}  // namespace

void bind_point_to_point(void** wrappers) { COMMTRAIL_ROWS_point_to_point(COMMTRAIL_BIND) }

}  // namespace commtrail
