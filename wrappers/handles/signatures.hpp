// Type signatures: the sequence of predefined types in a datatype, without their places in memory.
//
// Only the part that repeats is kept. So MPI_INT and every vector of it have one signature, and most constructors of
// datatypes just pass on that of their old type.
#pragma once

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "commset/ids.hpp"
#include "wrappers/runtime/mpi.hpp"

namespace commtrail {

/// Which predefined reduction operators a datatype allows, as far as all MPIs agree.
enum class Arithmetic : uint8_t { unknown, integer, floating };

/// Equal signatures are one object, which is never destroyed.
struct Signature {
    struct Run {
        std::string_view type;  ///< The name of a predefined type.
        uint64_t bytes = 0;
        auto operator<=>(const Run&) const = default;
    };

    std::vector<Run> runs;  ///< Empty if they are not known. The length of a single run means nothing.
    mutable std::atomic<NameId> name = NameId::none;  ///< Set when it is first recorded.

    /// As `ArgumentKind::send_type` describes it.
    std::string text() const;
};

const Signature* unknown_signature();

struct PredefinedType {
    const Signature* signature;
    Arithmetic arithmetic;
};
/// The signature is the unknown one for any other handle.
PredefinedType predefined_type(MPI_Datatype type);

/// A member of a struct type.
struct SignaturePart {
    const Signature* signature;
    uint64_t bytes;
};
/// Unknown if a part is, or if the result is too long to keep.
const Signature* concatenate(std::span<const SignaturePart> parts);

}  // namespace commtrail
