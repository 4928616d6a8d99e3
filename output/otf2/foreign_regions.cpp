#include "output/otf2/foreign_regions.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace commtrail::otf2 {
namespace {

struct Family {
    std::string_view word;
    Role role;
};
/// The first whose word is in the name, after `MPI_` and in lower case, decides.
constexpr std::array<Family, 24> families{{
    {"file_read", Role::file_io},   {"file_iread", Role::file_io},        {"file_write", Role::file_io},
    {"file_iwrite", Role::file_io}, {"file_", Role::file_metadata},       {"win_allocate", Role::allocate},
    {"accumulate", Role::atomic},   {"fetch_and_op", Role::atomic},       {"compare_and_swap", Role::atomic},
    {"send", Role::point_to_point}, {"recv", Role::point_to_point},       {"probe", Role::point_to_point},
    {"barrier", Role::barrier},     {"allgather", Role::all_to_all},      {"allreduce", Role::all_to_all},
    {"alltoall", Role::all_to_all}, {"reduce_scatter", Role::all_to_all}, {"reduce_local", Role::function},
    {"reduce", Role::all_to_one},   {"gather", Role::all_to_one},         {"bcast", Role::one_to_all},
    {"scatter", Role::one_to_all},  {"scan", Role::other_collective},     {"", Role::function},
}};

}  // namespace

Region region_named(std::string_view name) {
    constexpr size_t prefix = 4;
    const bool is_fortran = name.starts_with("mpi_") && name.ends_with('_');
    if (name.size() <= prefix || (!name.starts_with("MPI_") && !is_fortran)) return {std::string(name), Role::user};
    std::string rest(name.substr(prefix, name.size() - prefix - (is_fortran ? 1 : 0)));
    for (char& letter : rest) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const auto has_word = [&](const Family& family) { return rest.find(family.word) != std::string::npos; };
    const bool is_transfer = rest == "put" || rest == "get" || rest == "rput" || rest == "rget";
    const Role role = is_transfer ? Role::rma : std::find_if(families.begin(), families.end(), has_word)->role;
    if (!is_fortran) return {std::string(name), role};
    rest[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(rest[0])));
    return {"MPI_" + rest, role};
}

}  // namespace commtrail::otf2
