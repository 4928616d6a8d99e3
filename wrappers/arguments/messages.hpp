// The arguments of sends, receives and probes.
#pragma once

#include "wrappers/arguments/examiner.hpp"

namespace commtrail::arguments {

struct EnvelopeNames {
    std::string_view peer;
    std::string_view tag;
};

/// False for MPI_PROC_NULL, whose buffer is not used.
template <Direction direction>
[[gnu::always_inline]] inline bool examine_envelope(const Examiner& call, const EnvelopeNames& names,
                                                    const CommState& comm, int peer, int tag) {
    constexpr bool receives = direction == Direction::receive;
    constexpr unsigned highest_tag_of_all_mpis = 32767;
    if (static_cast<unsigned>(tag) > highest_tag_of_all_mpis && !(receives && tag == MPI_ANY_TAG)) [[unlikely]]
        examine_tag(call, names.tag, tag, direction);
    if (peer == MPI_PROC_NULL) return false;
    if (!receives || peer != MPI_ANY_SOURCE) call.rank(names.peer, peer, comm.peers);
    return true;
}

[[gnu::always_inline]] inline void keep_wildcards(const Examiner& call, int source, int tag) {
    const int64_t wildcards = (source == MPI_ANY_SOURCE ? any_source_bit : 0) | (tag == MPI_ANY_TAG ? any_tag_bit : 0);
    call.keep_flags(ArgumentKind::wildcards, static_cast<int8_t>(wildcards));
}

/// One direction of a call.
template <Direction direction, Form form>
[[gnu::always_inline]] inline Data examine_message(const Examiner& call, const BufferNames& buffer,
                                                   const EnvelopeNames& envelope, const CommState& comm,
                                                   const void* address, int64_t count, MPI_Datatype type, int peer,
                                                   int tag) {
    if (!examine_envelope<direction>(call, envelope, comm, peer, tag)) {
        call.natural(buffer.count, count);
        return {};
    }
    const Data data = call.data(buffer, address, count, type);
    if constexpr (form == Form::persistent) {
        note_persistent_type(call, direction, data.known != nullptr ? data.known->signature : nullptr, rank_of(peer),
                             tag_of(tag));
        return data;
    }
    call.keep_type(direction, data.known);
    if constexpr (direction == Direction::receive) keep_wildcards(call, peer, tag);
    return data;
}

template <Direction direction, Form form>
[[gnu::always_inline]] inline void examine_transfer(const Examiner& call, const void* address, int64_t count,
                                                    MPI_Datatype type, int peer, int tag, MPI_Comm handle,
                                                    auto... results) {
    constexpr bool sends = direction == Direction::send;
    const CommState* comm = call.comm(handle);
    if (comm == nullptr) return;
    const Data data = examine_message<direction, form>(call, only_buffer, {sends ? "dest" : "source", "tag"}, *comm,
                                                       address, count, type, peer, tag);
    call.results(results...);
    call.use<form>(sends ? data : Data{}, sends ? Data{} : data);
}

template <Form form, bool replaces = false>
[[gnu::always_inline]] inline void examine_sendrecv(const Examiner& call, const void* from, int64_t count,
                                                    MPI_Datatype type, int dest, int send_tag, const void* into,
                                                    int64_t room, MPI_Datatype room_type, int source, int tag,
                                                    MPI_Comm handle, auto result) {
    const CommState* comm = call.comm(handle);
    if (comm == nullptr) return;
    const Data sent = examine_message<Direction::send, form>(
        call, replaces ? only_buffer : send_buffer, {"dest", "sendtag"}, *comm, from, count, type, dest, send_tag);
    const Data received =
        examine_message<Direction::receive, form>(call, replaces ? only_buffer : receive_buffer, {"source", "recvtag"},
                                                  *comm, into, room, room_type, source, tag);
    call.results(result);
    if constexpr (!replaces) {
        const Buffer read = buffer_of(sent);
        const Buffer written = buffer_of(received);
        if (read.begin < written.end && written.begin < read.end) {
            const Buffer own = read;
            note_overlap(call, Buffer(written), true, &own);
        }
    }
    call.use<form>(sent, received);
}

template <Form form>
[[gnu::always_inline]] inline void examine_sendrecv_replace(const Examiner& call, const void* address, int64_t count,
                                                            MPI_Datatype type, int dest, int send_tag, int source,
                                                            int tag, MPI_Comm comm, auto result) {
    examine_sendrecv<form, true>(call, address, count, type, dest, send_tag, address, count, type, source, tag, comm,
                                 result);
}

/// MPI_Mrecv and MPI_Imrecv. The matcher has the probe as the start of the receive.
template <Form form>
[[gnu::always_inline]] inline void examine_matched_receive(const Examiner& call, const void* address, int64_t count,
                                                           MPI_Datatype type, const MPI_Message* message, auto result) {
    call.address("message", message);
    if (message == nullptr || *message == MPI_MESSAGE_NO_PROC) return call.use<form>({}, {});
    call.require(*message != MPI_MESSAGE_NULL, "message", " = MPI_MESSAGE_NULL, but it must come from a matched probe");
    const Data data = call.data(only_buffer, address, count, type);
    if (form == Form::blocking) call.keep_type(Direction::receive, data.known);
    call.results(result);
    call.use<form>({}, data);
}

/// A note would keep a poll that finds nothing from being counted with the others.
template <Form form>
[[gnu::always_inline]] inline void examine_probe(const Examiner& call, int source, int tag, MPI_Comm handle, auto...) {
    const CommState* comm = call.comm(handle);
    if (comm != nullptr && examine_envelope<Direction::receive>(call, {"source", "tag"}, *comm, source, tag) &&
        form == Form::blocking)
        keep_wildcards(call, source, tag);
}

}  // namespace commtrail::arguments
