/* Does a little of everything that the report's page shows, on 4 ranks: viewed NAME. NAME goes into every label. */
#include <commtrail/annotate.h>
#include <mpi.h>
#include <time.h>

enum { HALO = 7, RELAY = 8, LOOPS = 12 };

static int rank, size;

static void rest(long milliseconds) {
    const struct timespec span = {0, milliseconds * 1000000};
    commtrail_region_begin("rest");
    nanosleep(&span, NULL);
    commtrail_region_end();
}

static void exchange(MPI_Comm comm, int loop) {
    static char out[4096], in[4096];
    MPI_Request requests[2];
    MPI_Irecv(in, sizeof in, MPI_CHAR, (rank + size - 1) % size, HALO, comm, &requests[0]);
    MPI_Isend(out, 100 * loop + rank, MPI_CHAR, (rank + 1) % size, HALO, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* The last rank is late, and each of the others hears of it from the next. */
static void relay(void) {
    int word = 0;
    if (rank == size - 1) {
        rest(20);
    } else {
        MPI_Recv(&word, 1, MPI_INT, rank + 1, RELAY, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank > 0) MPI_Send(&word, 1, MPI_INT, rank - 1, RELAY, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
    MPI_Comm ring, half, bridge;
    int found = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    commtrail_name_tag(HALO, argv[1]);
    MPI_Comm_dup(MPI_COMM_WORLD, &ring);
    MPI_Comm_set_name(ring, argv[1]);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &bridge);
    for (int i = 0; i < 50; ++i) MPI_Iprobe(0, 99, ring, &found, MPI_STATUS_IGNORE);
    for (int loop = 0; loop < LOOPS; ++loop) {
        commtrail_region_begin(argv[1]);
        commtrail_value("loop", loop);
        commtrail_counter(argv[1], loop * (rank + 1));
        relay();
        exchange(ring, loop);
        commtrail_region_end();
    }
    commtrail_mark(argv[1]);
    if (rank == 1) { /* As the load balancer marks a steal. */
        commtrail_region_begin("dlb steal");
        commtrail_value("dlb victim", 3);
        commtrail_value("dlb stolen", 25);
        commtrail_region_end();
    }
    rest(20);
    MPI_Barrier(bridge);
    MPI_Finalize();
    return 0;
}
