#include "wrappers/arguments/notes.hpp"

#include <climits>

#include "wrappers/runtime/tracer.hpp"

namespace commtrail::arguments {
namespace {

/// MPI may accept what the standard forbids, and the program may repeat that without end.
constexpr uint8_t most_complaints = 100;

NameId name_of(std::string_view text) {
    return on_own_stack([&] { return recorder().name(text); });
}

NameId name_of(const Signature& signature) {
    if (signature.runs.empty()) return NameId::none;
    if (signature.name == NameId::none) signature.name = name_of(signature.text());
    return signature.name;
}

enum class OperatorClass : uint8_t { arithmetic, logical, located, one_sided, own };
struct Operator {
    MPI_Op handle;
    std::string_view name;
    OperatorClass kind;
    std::atomic<NameId> id = NameId::none;
};

Operator& operator_of(MPI_Op op) {
#define COMMTRAIL_ROW(handle, kind) \
    Operator { handle, #handle, OperatorClass::kind }
    static std::array operators{COMMTRAIL_ROW(MPI_SUM, arithmetic),
                                COMMTRAIL_ROW(MPI_MAX, arithmetic),
                                COMMTRAIL_ROW(MPI_MIN, arithmetic),
                                COMMTRAIL_ROW(MPI_PROD, arithmetic),
                                COMMTRAIL_ROW(MPI_LAND, logical),
                                COMMTRAIL_ROW(MPI_LOR, logical),
                                COMMTRAIL_ROW(MPI_LXOR, logical),
                                COMMTRAIL_ROW(MPI_BAND, logical),
                                COMMTRAIL_ROW(MPI_BOR, logical),
                                COMMTRAIL_ROW(MPI_BXOR, logical),
                                COMMTRAIL_ROW(MPI_MAXLOC, located),
                                COMMTRAIL_ROW(MPI_MINLOC, located),
                                COMMTRAIL_ROW(MPI_REPLACE, one_sided),
                                COMMTRAIL_ROW(MPI_NO_OP, one_sided),
                                Operator{MPI_OP_NULL, own_operator, OperatorClass::own}};
#undef COMMTRAIL_ROW
    return *std::find_if(operators.begin(), operators.end() - 1,
                         [&](const Operator& each) { return each.handle == op; });
}

/// Why the operator does not suit the call, or empty.
std::string objection_to(const Operator& op, const Datatype* type, bool is_one_sided) {
    if (op.kind == OperatorClass::own) return is_one_sided ? "a one-sided call needs a predefined one" : "";
    if (op.kind == OperatorClass::one_sided) return is_one_sided ? "" : "only one-sided calls allow it";
    const Arithmetic arithmetic = type != nullptr ? type->arithmetic : Arithmetic::unknown;
    if ((op.kind == OperatorClass::logical && arithmetic == Arithmetic::floating) ||
        (op.kind == OperatorClass::located && arithmetic != Arithmetic::unknown))
        return "it is not defined for " + type->signature->text();
    return "";
}

/// Empty for the classes that do not blame the program's arguments.
std::string_view name_of_error(int error) {
    int error_class = MPI_SUCCESS;
    PMPI_Error_class(error, &error_class);
#define COMMTRAIL_CASE(name, meaning) \
    case name: return #name ": " meaning
    switch (error_class) {
        COMMTRAIL_CASE(MPI_ERR_ARG, "an argument is not valid");
        COMMTRAIL_CASE(MPI_ERR_ASSERT, "the assertion is not valid");
        COMMTRAIL_CASE(MPI_ERR_BUFFER, "a buffer is not valid, or the attached one is too small");
        COMMTRAIL_CASE(MPI_ERR_COMM, "the communicator is not valid for this call");
        COMMTRAIL_CASE(MPI_ERR_COUNT, "a count is not valid");
        COMMTRAIL_CASE(MPI_ERR_DIMS, "the dimensions are not valid");
        COMMTRAIL_CASE(MPI_ERR_DISP, "a displacement is not valid");
        COMMTRAIL_CASE(MPI_ERR_GROUP, "a group is not valid");
        COMMTRAIL_CASE(MPI_ERR_LOCKTYPE, "the lock type is not valid");
        COMMTRAIL_CASE(MPI_ERR_OP, "the operator is not valid, or does not suit the datatype");
        COMMTRAIL_CASE(MPI_ERR_RANK, "a rank is not valid");
        COMMTRAIL_CASE(MPI_ERR_REQUEST, "a request is not valid for this call");
        COMMTRAIL_CASE(MPI_ERR_RMA_RANGE, "the target memory is not part of the window");
        COMMTRAIL_CASE(MPI_ERR_RMA_SYNC, "the epochs of the window do not allow this call");
        COMMTRAIL_CASE(MPI_ERR_ROOT, "the root is not valid");
        COMMTRAIL_CASE(MPI_ERR_SIZE, "a size is not valid");
        COMMTRAIL_CASE(MPI_ERR_TAG, "a tag is not valid");
        COMMTRAIL_CASE(MPI_ERR_TOPOLOGY, "the communicator lacks the topology for this call");
        COMMTRAIL_CASE(MPI_ERR_TYPE, "a datatype is not valid");
        COMMTRAIL_CASE(MPI_ERR_WIN, "the window is not valid");
        default: return {};
    }
#undef COMMTRAIL_CASE
}

/// Only MPI_COMM_WORLD is sure to tell it.
int highest_tag() {
    int has_started = 0;
    int has_ended = 0;
    PMPI_Initialized(&has_started);
    PMPI_Finalized(&has_ended);
    const int* highest = nullptr;
    int found = 0;
    if (has_started != 0 && has_ended == 0)
        PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&highest), &found);
    return found != 0 ? *highest : INT_MAX;
}

}  // namespace

void Notes::add_site(ThreadState& thread, journal::CallSiteId site) { thread.sites.resize(size_t{raw(site)} + 1); }

bool Notes::put(ArgumentKind kind, NameId text, int64_t value, int64_t detail) const {
    stream_.put(event::Argument{kind, text, value, detail});
    return stream_.keeps_records();
}

void note(Notes notes, ArgumentKind kind, int64_t value, int64_t detail) {
    notes.put(kind, NameId::none, value, detail);
}

void note_type(Notes notes, Direction direction, const Signature* signature) {
    const bool sends = direction == Direction::send;
    if (notes.put(sends ? ArgumentKind::send_type : ArgumentKind::receive_type, name_of(*signature), 0,
                  notes.site_number()))
        (sends ? notes.site().send_type : notes.site().receive_type) = signature;
}

void note_persistent_type(Notes notes, Direction direction, const Signature* signature, Rank peer, Tag tag) {
    notes.put(direction == Direction::send ? ArgumentKind::persistent_send_type : ArgumentKind::persistent_receive_type,
              signature != nullptr ? name_of(*signature) : NameId::none, raw(peer), raw(tag));
}

void note_flags(Notes notes, ArgumentKind kind, int8_t flags) {
    if (notes.put(kind, NameId::none, flags, notes.site_number())) notes.site().flags = flags;
}

void note_reduction(Notes notes, MPI_Op op, const Datatype* type, bool is_one_sided) {
    if (op == MPI_OP_NULL) return complain(notes, "op", " = MPI_OP_NULL, but it must be an operator");
    if (key_of(op) == 0) return complain(notes, "op", " = NULL, but it must be an operator");
    Operator& known = operator_of(op);
    if (const std::string objection = objection_to(known, type, is_one_sided); !objection.empty())
        complain(notes, "op", " = " + std::string(known.name) + ", but " + objection);
    if (known.id == NameId::none) known.id = name_of(known.name);
    if (notes.put(ArgumentKind::reduction, known.id, 0, notes.site_number())) notes.site().reduction = key_of(op);
}

void note_overlap(Notes notes, const Buffer& buffer, bool is_written, const Buffer* own) {
    if (notes.site().has_overlapped) return;
    std::optional<OpenBuffers::Conflict> conflict;
    if (own == nullptr) {
        conflict = notes.thread().buffers.find_conflict(buffer, is_written);
    } else if (const std::optional<int64_t> bytes = shared_bytes(buffer, *own)) {
        conflict = {RequestId::none, *bytes};
    }
    if (!conflict || !notes.is_recorded()) return;
    notes.site().has_overlapped = notes.put(ArgumentKind::overlap, name_of(is_written ? "writes" : "reads"),
                                            conflict->bytes, static_cast<int64_t>(raw(conflict->request)));
}

void note_unequal_sizes(Notes notes, int64_t given, int64_t room) {
    bool& is_told = given > room ? notes.site().has_moved_too_much : notes.site().has_moved_too_little;
    if (!is_told) is_told = notes.put(ArgumentKind::unequal_sizes, NameId::none, given, room);
}

void note_failure(Notes notes, int error) {
    if (!notes.is_recorded()) return;
    if (const std::string_view name = name_of_error(error); !name.empty())
        notes.put(ArgumentKind::rejected, name_of(name), 0, 0);
}

void complain(Notes notes, std::string_view name, std::string_view rule, int64_t value, int64_t limit) {
    if (notes.site().complaints == most_complaints || !notes.is_recorded()) return;
    ++notes.site().complaints;
    notes.put(ArgumentKind::invalid, name_of(std::string(name).append(rule)), value, limit);
}

void examine_tag(Notes notes, std::string_view name, int tag, Direction direction) {
    static const int highest = highest_tag();
    if (tag >= 0 && tag <= highest) return;
    complain(notes, name,
             direction == Direction::receive ? " = {0}, but it must be from 0 to {1}, or MPI_ANY_TAG"
             : tag == MPI_ANY_TAG            ? " = {0} (MPI_ANY_TAG), but a send needs a tag from 0 to {1}"
                                             : " = {0}, but it must be from 0 to {1}",
             tag, highest);
}

void complain_of_comm(Notes notes, std::string_view name, MPI_Comm comm) {
    complain(notes, name,
             comm == MPI_COMM_NULL ? " = MPI_COMM_NULL, but it must be a communicator"
             : key_of(comm) == 0   ? " = NULL, but it must be a communicator"
             : comm == MPI_COMM_WORLD || comm == MPI_COMM_SELF
                 ? " = a predefined communicator, which exists only from MPI_Init to MPI_Finalize"
                 : " = a handle that has been freed, or that never was a communicator");
}

DatatypeSlot* examine_datatype(Notes notes, std::string_view name, MPI_Datatype type) {
    const bool is_freed = is_freed_datatype(type);
    DatatypeSlot* known = is_freed ? nullptr : learn_datatype(type);
    if (known != nullptr && known->is_committed) return known;
    complain(notes, name,
             known != nullptr            ? " = a type that is not committed; call MPI_Type_commit first"
             : is_freed                  ? " = a type that has been freed"
             : type == MPI_DATATYPE_NULL ? " = MPI_DATATYPE_NULL, but it must be a datatype"
             : key_of(type) == 0         ? " = NULL, but it must be a datatype"
                                         : " = a handle that is no committed datatype");
    return known;
}

void examine_null_buffer(Notes notes, const BufferNames& names, int64_t count, MPI_Datatype type, DatatypeSlot& known) {
    // With absolute addresses in the type, this is MPI_BOTTOM.
    if (known.size == Bytes{} || layout_of(type, known).first != 0) return;
    complain(notes, names.address, " = NULL, but it must be the address of {0} B",
             count * static_cast<int64_t>(known.size.value));
}

}  // namespace commtrail::arguments
