// MPI-IO.
#include "wrappers/calls/completion.hpp"
#include "wrappers/calls/families.hpp"
#include "wrappers/handles/shown_handle.hpp"

namespace commtrail {
namespace {

struct FileState {
    FileId id = FileId::none;
    bool deletes_on_close = false;
    uint64_t split = 0;  ///< The split collective in progress. A file has at most one.
    ShownHandle entry{};
};

HandleTable<MPI_File, FileState> files;
std::atomic<uint32_t> next_file = 0;

std::string absolute_path(std::string_view name) {
    // ROMIO takes a leading `ufs:` or `lustre:` for the kind of file system, where Open MPI may take it for the name.
    std::error_code unknown;
    const size_t colon = name.find(':');
    if (colon < name.find('/') && !std::filesystem::exists(name, unknown)) name.remove_prefix(colon + 1);
    return std::filesystem::absolute(name, unknown).lexically_normal();
}

constexpr auto open_file = [](auto& call, MPI_Comm comm, const char* name, int mode, MPI_Info, MPI_File* made) {
    CommState* state = find_comm(comm);
    if (state == nullptr) return call.forward();
    ++state->entry->collectives;
    const ShownSubject shown(call.stream().section(), state->id);
    return call.forward([&] {
        const auto has = [&](int flag) { return (mode & flag) != 0; };
        const FileId id{next_file++};
        const OpenFile row{state->next_child(), state->id,
                           recorder().name(on_own_stack([&] { return absolute_path(name); }))};
        recorder().define(journal::Defines::file, id, row);
        files.insert(*made, {id, has(MPI_MODE_DELETE_ON_CLOSE), 0, {ShownHandle::Kind::file, raw(id), state->id}});
        const Access access = has(MPI_MODE_RDWR)     ? Access::read_write
                              : has(MPI_MODE_WRONLY) ? Access::write_only
                                                     : Access::read_only;
        call.complete(event::FileOpen{id, access, has(MPI_MODE_CREATE), has(MPI_MODE_EXCL), has(MPI_MODE_APPEND)});
    });
};

/// Members may use different functions in one collective, so only closing has an operation of its own.
ShownSubject begin_collective(Call& call, const FileState& file, Operation operation = Operation::barrier) {
    file.entry.count_collective(operation);
    return {call.stream().section(), file.entry.subject()};
}

/// A collective that moves no data.
[[maybe_unused]] constexpr auto together = [](auto& call, MPI_File handle, auto...) {
    const FileState* file = files.find(handle);
    if (file == nullptr) return call.forward();
    const ShownSubject shown = begin_collective(call, *file);
    return call.forward();
};

constexpr auto close_file = [](auto& call, MPI_File* handle) {
    FileState* file = handle != nullptr ? files.find(*handle) : nullptr;
    if (file == nullptr) return call.forward();
    const ShownSubject shown = begin_collective(call, *file, Operation::destroy_handle);
    return call.forward([&] {
        call.complete(event::FileClose{file->id, file->deletes_on_close});
        file->entry = {};
        files.erase(*file);
    });
};

template <bool shared>
constexpr auto seek = [](auto& call, MPI_File handle, MPI_Offset offset, int whence) {
    const FileState* file = files.find(handle);
    if (file == nullptr) return call.forward();
    const auto record = [&] {
        const Whence from = whence == MPI_SEEK_SET   ? Whence::start
                            : whence == MPI_SEEK_CUR ? Whence::current
                                                     : Whence::end;
        MPI_Offset position = offset;
        if (from != Whence::start) (shared ? PMPI_File_get_position_shared : PMPI_File_get_position)(handle, &position);
        call.complete(event::FileSeek{file->id, from, offset, static_cast<uint64_t>(position)});
    };
    if (!shared) return call.forward(record);
    const ShownSubject shown = begin_collective(call, *file);
    return call.forward(record);
};

enum Manner { read_alone, write_alone, read_together, write_together };

// What follows the datatype tells the forms apart: a status, a request, or nothing for a split collective.
int carry_out(auto& call, FileState&, const event::IoBegin& begin, MPI_Status*& status) {
    const WantedStatus wanted(status);
    return call.forward([&] {
        call.complete(event::IoComplete{begin.file, begin.bytes == Bytes{} ? Bytes{} : bytes_in(*status), begin.id});
    });
}

int carry_out(auto& call, FileState& file, const event::IoBegin& begin, MPI_Request* variable) {
    return call.forward([&] {
        Request& request = call.opened(variable, Request::Kind::io);
        request.object = raw(begin.file);
        request.second = begin.id;
        if (begin.collective) {
            request.tag = file.entry->tag;
            request.collectives = file.entry->collectives;
        }
        request.active = call.is_recorded();
    });
}

int carry_out(auto& call, FileState& file, const event::IoBegin& begin) {
    return call.forward([&] { file.split = call.is_recorded() ? begin.id : 0; });
}

template <Manner manner>
constexpr auto transfer_at = []<typename... Form>(auto& call, MPI_File handle, MPI_Offset offset, const void*,
                                                  auto count, MPI_Datatype type, Form&... form) {
    FileState* file = files.find(handle);
    if (file == nullptr) return call.forward();
    const bool blocks = (std::is_same_v<Form, MPI_Status*> || ...);
    const event::IoBegin begin{file->id,
                               manner == write_alone || manner == write_together,
                               manner >= read_together,
                               !blocks,
                               bytes_of(count, type),
                               static_cast<uint64_t>(offset),
                               ++call.thread().last_io};
    call.announce(begin);
    if (!begin.collective) return carry_out(call, *file, begin, form...);
    const ShownSubject shown = begin_collective(call, *file);
    return carry_out(call, *file, begin, form...);
};

template <Manner manner>
constexpr auto transfer =
    [](auto& call, MPI_File handle, const void* data, auto count, MPI_Datatype type, auto&... form) {
        return transfer_at<manner>(call, handle, static_cast<MPI_Offset>(event::IoBegin::no_offset), data, count, type,
                                   form...);
    };

constexpr auto end_split = [](auto& call, MPI_File handle, const void*, MPI_Status*& status) {
    const FileState* file = files.find(handle);
    if (file == nullptr) return call.forward();
    const WantedStatus wanted(status);
    const ShownSubject shown(call.stream().section(), file->entry.subject());
    return call.forward([&] {
        if (file->split != 0) call.complete(event::IoComplete{file->id, bytes_in(*status), file->split});
    });
};

}  // namespace

void bind_file_io(void** wrappers) { COMMTRAIL_ROWS_file_io(COMMTRAIL_BIND) }

}  // namespace commtrail
