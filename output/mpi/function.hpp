// The MPI functions of functions.txt, numbered.
#pragma once

#include <cstddef>
#include <cstdint>

#include "function_rows.h"

namespace commtrail {

enum class Function : uint32_t {
#define COMMTRAIL_ENUMERATE(name, role, is_query) name,
    COMMTRAIL_FUNCTIONS(COMMTRAIL_ENUMERATE)
#undef COMMTRAIL_ENUMERATE
        count
};
inline constexpr size_t function_count = static_cast<size_t>(Function::count);

/// Their names, each ended by a null and led by the P of the profiling interface. Unlike an array of pointers, this
/// costs a process that never calls MPI no relocation.
#define COMMTRAIL_SPELL(name, role, is_query) "P" #name "\0"
inline constexpr char profiling_names[] = COMMTRAIL_FUNCTIONS(COMMTRAIL_SPELL);
#undef COMMTRAIL_SPELL

}  // namespace commtrail
