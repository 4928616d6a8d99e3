#include "wrappers/arguments/one_sided.hpp"

namespace commtrail::arguments {

void define_window(Notes notes, MPI_Win window, MPI_Comm comm, int64_t unit) {
    const CommState* state = find_comm(comm);
    if (state == nullptr) return;
    window_facts.insert(window, {unit, std::vector<WindowFacts::Reach>(static_cast<size_t>(state->size))});
    note(notes, ArgumentKind::displacement_unit, unit, 0);
}

void complain_of_window(Notes notes, MPI_Win window) {
    complain(notes, "win",
             window == MPI_WIN_NULL ? " = MPI_WIN_NULL, but it must be a window"
             : key_of(window) == 0  ? " = NULL, but it must be a window"
                                    : " = a handle that has been freed, or that never was a window");
}

}  // namespace commtrail::arguments
