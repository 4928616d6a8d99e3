// What a new datatype takes from the arguments of its constructor. Asking MPI for that later would cost far more.
#pragma once

#include <vector>

#include "wrappers/handles/datatypes.hpp"

namespace commtrail::arguments {

[[gnu::always_inline]] inline const Signature* signature_of(const Datatype* type) {
    return type != nullptr ? type->signature : unknown_signature();
}

/// For a type that consists of copies of `old`.
[[gnu::always_inline]] inline void define_repetition(MPI_Datatype old, const MPI_Datatype* made) {
    define_datatype(*made, {.signature = signature_of(find_datatype(old))});
}

inline void define_copy(MPI_Datatype old, const MPI_Datatype* made) {
    const Datatype* known = find_datatype(old);
    define_datatype(*made, {.signature = signature_of(known), .is_committed = known == nullptr || known->is_committed});
}

template <bool has_stride_in_bytes>
[[gnu::always_inline]] inline void define_vector(int64_t /*count*/, int64_t length, int64_t stride, MPI_Datatype old,
                                                 const MPI_Datatype* made) {
    DatatypeSlot* known = find_datatype(old);
    Datatype facts{.signature = signature_of(known)};
    if (known != nullptr) {
        const auto size = static_cast<int64_t>(known->size.value);
        const Layout& layout = layout_of(old, *known);
        const int64_t block = length * size;
        const int64_t step = has_stride_in_bytes ? stride : stride * size;
        if (layout.span == size && layout.extent == size && block < step && step <= INT32_MAX) {
            facts.block = static_cast<int32_t>(block);
            facts.stride = static_cast<int32_t>(step);
        }
    }
    define_datatype(*made, facts);
}

void define_struct(int64_t count, const auto* lengths, const auto* /*places*/, const MPI_Datatype* types,
                   const MPI_Datatype* made) {
    std::vector<SignaturePart> parts;
    parts.reserve(static_cast<size_t>(count));
    for (int64_t index = 0; index < count; ++index) {
        if (lengths[index] == 0) continue;
        const Datatype* known = find_datatype(types[index]);
        const uint64_t size = known != nullptr ? known->size.value : 1;
        parts.push_back({signature_of(known), size * static_cast<uint64_t>(lengths[index])});
    }
    define_datatype(*made, {.signature = concatenate(parts)});
}

}  // namespace commtrail::arguments
