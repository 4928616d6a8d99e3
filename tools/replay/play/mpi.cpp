#include "tools/replay/play/mpi.hpp"

#include <array>
#include <cstdlib>

#include "output/base/error.hpp"
#include "output/base/launcher.hpp"
#include "output/base/terminal.hpp"
#include "tools/cli/command.hpp"

namespace commtrail::replay {

void throw_mpi_error(int code) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw Error("MPI failed: {}", text.data());
}

void tolerate_truncation(int code) {
    int error_class = MPI_SUCCESS;
    MPI_Error_class(code, &error_class);
    // MPICH 4.2 passes on the code of its inner MPI_Waitall, with no status to tell more.
    if (error_class != MPI_ERR_TRUNCATE && error_class != MPI_ERR_IN_STATUS) throw_mpi_error(code);
}

void abort_job(WorldRank rank, std::string_view message) {
    print_message(stderr, "commtrail: rank {}: {}\n", raw(rank), message);
    let_launcher_pass_output_on();
    MPI_Abort(MPI_COMM_WORLD, cli::exit_bad_input);
    std::_Exit(cli::exit_bad_input);
}

Tag largest_tag() {
    int* bound = nullptr;
    int found = 0;
    check(COMMTRAIL_UNTRACED(MPI_Comm_get_attr)(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found));
    return Tag{found != 0 ? *bound : 32767};
}

void make_progress() {
    // A probe that finds a message need not make progress, so it looks for one that is never sent.
    static const int unused_tag = raw(largest_tag());
    int found = 0;
    check(COMMTRAIL_UNTRACED(MPI_Iprobe)(MPI_ANY_SOURCE, unused_tag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
}

}  // namespace commtrail::replay
