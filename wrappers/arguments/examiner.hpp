// The checks that the arguments of all kinds of communication share. Each is a few comparisons while all is well.
#pragma once

#include "wrappers/arguments/notes.hpp"
#include "wrappers/handles/communicators.hpp"

namespace commtrail::arguments {

inline constexpr BufferNames only_buffer{"buf", "count", "datatype"};
inline constexpr BufferNames send_buffer{"sendbuf", "sendcount", "sendtype"};
inline constexpr BufferNames receive_buffer{"recvbuf", "recvcount", "recvtype"};

/// Whether the buffers of a call are in use until it returns, until its request ends, or not yet.
enum class Form : uint8_t { blocking, nonblocking, persistent };

/// A buffer as a call describes it. `known` is null if the buffer is empty, or its description is wrong.
struct Data {
    const void* address = nullptr;
    int64_t count = 0;
    MPI_Datatype type{};
    DatatypeSlot* known = nullptr;

    OpenBuffers::Description description() const { return {address, count, known->serial}; }
    /// The same for `blocks` times as many elements.
    Data times(int blocks) const { return {address, count * blocks, type, known}; }
};

[[gnu::always_inline]] inline Buffer buffer_of(const Data& data) {
    if (data.known == nullptr) return {};
    const Layout& layout = layout_of(data.type, *data.known);
    const auto size = static_cast<int64_t>(data.known->size.value);
    const int64_t begin = reinterpret_cast<intptr_t>(data.address) + layout.first;
    const int64_t span = (data.count - 1) * layout.extent + layout.span;
    if (layout.extent == size && layout.span == size) [[likely]]
        return {begin, begin + span, span, span};
    if (size == 0 || layout.extent < 0) return {};
    if (layout.span == size && (data.count == 1 || layout.extent > size))
        return {begin, begin + span, size, layout.extent};
    if (data.count == 1 && data.known->block != 0) return {begin, begin + span, data.known->block, data.known->stride};
    return {begin, begin + span, 1, span - 1};
}

class Examiner : public Notes {
public:
    using Notes::Notes;

    [[gnu::always_inline]] void require(bool holds, std::string_view name, std::string_view rule, int64_t value = 0,
                                        int64_t limit = 0) const {
        if (!holds) [[unlikely]]
            complain(*this, name, rule, value, limit);
    }
    [[gnu::always_inline]] void address(std::string_view name, const void* pointer) const {
        require(pointer != nullptr, name, rule::address);
    }
    [[gnu::always_inline]] void natural(std::string_view name, int64_t number) const {
        require(number >= 0, name, rule::natural, number);
    }

    /// Null if it is no communicator. MPI may not be running then, so nothing else is examined.
    [[gnu::always_inline]] const CommState* comm(MPI_Comm handle) const {
        const CommState* state = find_comm(handle);
        if (state == nullptr) [[unlikely]]
            complain_of_comm(*this, "comm", handle);
        return state;
    }

    [[gnu::always_inline]] void rank(std::string_view name, int given, int ranks) const {
        require(static_cast<unsigned>(given) < static_cast<unsigned>(ranks), name, rule::rank, given, ranks - 1);
    }

    [[gnu::always_inline]] DatatypeSlot* datatype(std::string_view name, MPI_Datatype type) const {
        DatatypeSlot* known = datatype_in_slot(type);
        return __builtin_expect(known != nullptr && known->is_committed, 1) ? known
                                                                            : examine_datatype(*this, name, type);
    }

    /// The count and type of a buffer in another process.
    [[gnu::always_inline]] Data elements(const BufferNames& names, int64_t count, MPI_Datatype type) const {
        if (count > 0) [[likely]]
            return {nullptr, count, type, datatype(names.type, type)};
        natural(names.count, count);
        return {};
    }

    [[gnu::always_inline]] Data data(const BufferNames& names, const void* start, int64_t count,
                                     MPI_Datatype type) const {
        Data data = elements(names, count, type);
        data.address = start;
        if (start == nullptr && data.known != nullptr) [[unlikely]]
            examine_null_buffer(*this, names, count, type, *data.known);
        return data;
    }

    /// Records the type if the site had another last time.
    [[gnu::always_inline]] void keep_type(Direction direction, const Datatype* known) const {
        if (known == nullptr) return;
        const SiteArguments& last = site();
        if ((direction == Direction::send ? last.send_type : last.receive_type) != known->signature) [[unlikely]]
            note_type(*this, direction, known->signature);
    }
    [[gnu::always_inline]] void keep_flags(ArgumentKind kind, int8_t flags) const {
        if (site().flags != flags) [[unlikely]]
            note_flags(*this, kind, flags);
    }
    [[gnu::always_inline]] void keep_reduction(MPI_Op op, const Datatype* type, bool is_one_sided) const {
        if (site().reduction != key_of(op)) [[unlikely]]
            note_reduction(*this, op, type, is_one_sided);
    }

    /// Compares the call's buffers with those of the open requests.
    template <Form form>
    [[gnu::always_inline]] void use(const Data& read, const Data& written) const {
        OpenBuffers& open = thread().buffers;
        if (form == Form::persistent || (form == Form::blocking && open.empty())) return;
        if (ThreadState::count.load(std::memory_order_relaxed) != 1) return open.clear();
        open.drop_ended();
        if (form == Form::nonblocking && (read.known == nullptr) != (written.known == nullptr)) {
            const bool writes = written.known != nullptr;
            if (open.add_again(writes ? written.description() : read.description(), writes)) return;
        }
        const Buffer source = buffer_of(read);
        const Buffer target = buffer_of(written);
        if (!source.empty() && open.may_conflict(source, false)) note_overlap(*this, Buffer(source), false, nullptr);
        if (!target.empty() && open.may_conflict(target, true)) note_overlap(*this, Buffer(target), true, nullptr);
        if (form == Form::blocking) return;
        if (!source.empty()) open.add(Buffer(source), false, read.description());
        if (!target.empty()) open.add(Buffer(target), true, written.description());
    }

    /// What follows the other arguments: a status, a request, or an info and a request.
    void results() const {}
    [[gnu::always_inline]] void results(const MPI_Status* status) const {
        require(status != nullptr || status == MPI_STATUS_IGNORE, "status",
                " = NULL, but it must be an address or MPI_STATUS_IGNORE");
    }
    [[gnu::always_inline]] void results(const MPI_Request* request) const { address("request", request); }
    void results(MPI_Info /*info*/, const MPI_Request* request) const { results(request); }
};

}  // namespace commtrail::arguments
