// Writes Argument events. The wrappers come here only when an argument is new for its site, or wrong.
#pragma once

#include <string_view>

#include "output/journal/stream.hpp"
#include "output/model/arguments.hpp"
#include "wrappers/arguments/thread_state.hpp"
#include "wrappers/handles/datatypes.hpp"

namespace commtrail::arguments {

/// The names of the arguments that describe one buffer, as the MPI standard has them.
struct BufferNames {
    std::string_view address;
    std::string_view count;
    std::string_view type;
};

/// What follows the name of an argument in a complaint.
namespace rule {
inline constexpr std::string_view natural = " = {0}, but it must be 0 or more";
inline constexpr std::string_view positive = " = {0}, but it must be 1 or more";
inline constexpr std::string_view address = " = NULL, but it must be an address";
inline constexpr std::string_view rank = " = {0}, but the ranks are 0 to {1}";
}  // namespace rule

class Notes {
public:
    Notes(ThreadState& thread, journal::Stream& stream, journal::CallSiteId site)
        : thread_(thread), stream_(stream), site_(site) {}

    ThreadState& thread() const { return thread_; }
    [[gnu::always_inline]] SiteArguments& site() const {
        if (raw(site_) >= thread_.sites.size()) [[unlikely]]
            add_site(thread_, site_);
        return thread_.sites[raw(site_)];
    }

    int64_t site_number() const { return raw(site_); }
    bool is_recorded() const { return stream_.keeps_records(); }
    /// False if the call is not recorded.
    bool put(ArgumentKind kind, NameId text, int64_t value, int64_t detail) const;

private:
    [[gnu::cold]] static void add_site(ThreadState& thread, journal::CallSiteId site);

    ThreadState& thread_;
    journal::Stream& stream_;
    journal::CallSiteId site_;
};

// These take `notes` by value, so that it can stay in registers in a call that needs none of them.
[[gnu::cold]] void note(Notes notes, ArgumentKind kind, int64_t value, int64_t detail);
[[gnu::cold]] void note_type(Notes notes, Direction direction, const Signature* signature);
[[gnu::cold]] void note_persistent_type(Notes notes, Direction direction, const Signature* signature, Rank peer,
                                        Tag tag);
[[gnu::cold]] void note_flags(Notes notes, ArgumentKind kind, int8_t flags);
/// Also complains about an operator that the call or its type, which may be null, does not allow.
[[gnu::cold]] void note_reduction(Notes notes, MPI_Op op, const Datatype* type, bool is_one_sided);
/// Looks for an overlap with the open buffers, and if `own` is given, with that.
void note_overlap(Notes notes, const Buffer& buffer, bool is_written, const Buffer* own);
[[gnu::cold]] void note_unequal_sizes(Notes notes, int64_t given, int64_t room);
/// For a call that has returned `error`.
[[gnu::cold]] void note_failure(Notes notes, int error);

/// `rule` may have `{0}` for `value`, and `{1}` for `limit`.
[[gnu::cold]] void complain(Notes notes, std::string_view name, std::string_view rule, int64_t value = 0,
                            int64_t limit = 0);

// These look closer at an argument that may be wrong, and complain if it is.
[[gnu::cold]] void examine_tag(Notes notes, std::string_view name, int tag, Direction direction);
/// For a handle that is known to be no communicator.
[[gnu::cold]] void complain_of_comm(Notes notes, std::string_view name, MPI_Comm comm);
/// For a type that has no slot or is not committed. Null if a buffer cannot have it.
DatatypeSlot* examine_datatype(Notes notes, std::string_view name, MPI_Datatype type);
[[gnu::cold]] void examine_null_buffer(Notes notes, const BufferNames& names, int64_t count, MPI_Datatype type,
                                       DatatypeSlot& known);

}  // namespace commtrail::arguments
