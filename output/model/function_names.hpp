// Shortens the names that compilers give to functions.
#pragma once

#include <string>
#include <string_view>

namespace commtrail {

/// `Grid::resize` for `void sim::Grid<double>::resize<int>(int) [clone .cold]`, `lambda in main` for a lambda, and
/// `mesh::refine` for Fortran's `__mesh_MOD_refine`. A C++ name must be demangled. Python's names stay as they are.
std::string short_function_name(std::string_view name);

}  // namespace commtrail
