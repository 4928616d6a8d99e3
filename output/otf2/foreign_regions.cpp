#include "output/otf2/foreign_regions.hpp"

#include <cctype>

#include "output/mpi/function_kind.hpp"

namespace commtrail::otf2 {

Region region_named(std::string_view name) {
    constexpr size_t prefix = 4;
    const bool is_fortran = name.starts_with("mpi_") && name.ends_with('_');
    if (name.size() <= prefix || (!name.starts_with("MPI_") && !is_fortran)) return {std::string(name), Role::user};
    std::string rest(name.substr(prefix, name.size() - prefix - (is_fortran ? 1 : 0)));
    for (char& letter : rest) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    rest[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(rest[0])));
    const std::string in_c = "MPI_" + rest;
    return {is_fortran ? in_c : std::string(name), function_named(in_c).role};
}

}  // namespace commtrail::otf2
