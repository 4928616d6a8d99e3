/* The calls that every language must give the same trace for. It is C++ too. */
#include <commtrail/annotate.h>
#include <mpi.h>

int main(int argc, char** argv) {
    MPI_Comm copy;
    MPI_Request requests[2];
    int rank = 0;
    int key = 0;
    int found = 0;
    int theirs[4];
    const int counts[] = {2, 2};
    const int places[] = {0, 2};
    void* attribute = &key;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int mine[4] = {rank, rank, rank, rank};
    commtrail_name_tag(5, "Halo");
    commtrail_region_begin("step");
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Irecv(theirs, 4, MPI_INT, MPI_ANY_SOURCE, 5, copy, &requests[0]);
    MPI_Isend(mine, 3, MPI_INT, 1 - rank, 5, copy, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, mine, 4, MPI_INT, MPI_SUM, copy);
    MPI_Gatherv(mine, 2, MPI_INT, theirs, counts, places, MPI_INT, 0, copy);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, attribute);
    MPI_Comm_set_attr(copy, key, attribute);
    MPI_Comm_get_attr(copy, key, &attribute, &found);
    MPI_Comm_free(&copy);
    commtrail_value("cells", -12);
    commtrail_region_end();
    commtrail_counter("residual", 0.25);
    commtrail_mark("done");
    MPI_Finalize();
    return mine[0] == 1 ? 0 : 1;
}
