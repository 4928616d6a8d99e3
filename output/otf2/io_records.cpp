// The part of LocationReader that reads MPI-IO.
#include "output/otf2/location_reader.hpp"

namespace commtrail::otf2 {

using namespace event;

/// A flush, or an operation that failed, has no size.
static Bytes size_of(uint64_t stored) { return {stored == OTF2_UNDEFINED_UINT64 ? 0 : stored}; }

void LocationReader::take_io(RecordType type, Fields& fields) {
    switch (type) {
        case RecordType::io_create_handle: {
            FileOpen open{file(fields), std::min(Access{fields.byte()}, Access::read_write)};
            const uint64_t creation = fields.number();
            open.create = (creation & OTF2_IO_CREATION_FLAG_CREATE) != 0;
            open.exclusive = (creation & OTF2_IO_CREATION_FLAG_EXCLUSIVE) != 0;
            open.append = (fields.number() & OTF2_IO_STATUS_FLAG_APPEND) != 0;
            return add_on_file(open);
        }
        case RecordType::io_delete_file: deleted_ = current_call() != FunctionKind::file_delete; return;
        case RecordType::io_destroy_handle: return add_on_file(FileClose{file(fields), std::exchange(deleted_, false)});
        case RecordType::io_seek: {
            FileSeek seek{.file = file(fields), .requested = static_cast<int64_t>(fields.number())};
            seek.whence = std::min(Whence{fields.byte()}, Whence::end);
            seek.result = fields.number();
            return add_on_file(seek);
        }
        case RecordType::io_begin: {
            const FileId on = file(fields);
            const bool writes = fields.byte() != OTF2_IO_OPERATION_MODE_READ;
            const uint64_t flags = fields.number();
            return add_on_file(IoBegin{on, writes, (flags & OTF2_IO_OPERATION_FLAG_COLLECTIVE) != 0,
                                       (flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING) != 0, size_of(fields.number()),
                                       attribute(Attribute::offset, IoBegin::no_offset), fields.number()});
        }
        case RecordType::io_complete:
            return add_on_file(IoComplete{file(fields), size_of(fields.number()), fields.number()});
        case RecordType::io_cancelled: return add_on_file(IoComplete{file(fields), {}, fields.number()});
        default: return;
    }
}

}  // namespace commtrail::otf2
