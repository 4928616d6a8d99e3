/* Makes communicators in every way, and names each after its way. */
#include "expect.h"

static const char* program;

/* Uses the communicator: each rank sends to the next, or across to the remote rank 0. */
static MPI_Comm use(MPI_Comm comm, const char* name) {
    int is_inter = 0;
    int own = 0;
    int peers = 0;
    if (comm == MPI_COMM_NULL) return comm;
    MPI_Comm_set_name(comm, name);
    MPI_Comm_test_inter(comm, &is_inter);
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &peers);
    if (!is_inter) MPI_Sendrecv(out, 1, MPI_INT, (own + 1) % peers, 0, in, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, IGNORE);
    if (is_inter && own == 0) MPI_Sendrecv(out, 1, MPI_INT, 0, 0, in, 1, MPI_INT, 0, 0, comm, IGNORE);
    return comm;
}

static void every_way(void) {
    const int chosen[] = {3, 1};
    const int sides[] = {2, 2};
    const int periodic[] = {1, 0};
    const int ends[] = {1, 2, 3, 4};
    const int edges[] = {1, 0, 3, 2};
    const int next = (rank + 1) % 4;
    const int previous = (rank + 3) % 4;
    const int one = 1;
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Group world;
    MPI_Group pair;
    MPI_Request request;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, chosen, &pair);
    for (int i = 0; i < 2; ++i) {
        MPI_Comm_dup(WORLD, &made); /* SITE dup */
        use(made, "dup");
        MPI_Comm_free(&made);
    }
    MPI_Comm_idup(WORLD, &made, &request);
    MPI_Wait(&request, IGNORE);
    use(made, "idup");
    MPI_Comm_dup(MPI_COMM_SELF, &made);
    use(made, "own");
    MPI_Comm_create(WORLD, pair, &made);
    use(made, "create");
    for (int i = 0; i < 2 && rank % 2 == 1; ++i) {
        MPI_Comm_create_group(WORLD, pair, 5, &made);
        use(made, "create_group");
    }
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made);
    use(made, "split_type");
    MPI_Cart_create(WORLD, 2, sides, periodic, 0, &made);
    MPI_Cart_sub(use(made, "cart"), periodic, &made);
    use(made, "cart_sub");
    MPI_Graph_create(WORLD, 4, ends, edges, 0, &made);
    use(made, "graph");
    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &one, 1, &next, &one, MPI_INFO_NULL, 0, &made);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, use(made, "dist_graph"));

    MPI_Comm inter;
    MPI_Comm_split(WORLD, rank % 2, -rank, &made);
    MPI_Intercomm_create(use(made, "split"), 0, WORLD, rank % 2 == 0 ? 3 : 2, 1, &inter);
    MPI_Comm_dup(use(inter, "inter"), &made);
    use(made, "inter_dup");
    MPI_Comm_split(inter, rank / 2, 0, &made);
    use(made, "inter_split");
    MPI_Intercomm_merge(inter, rank % 2, &made);
    use(made, "merge");
}

static void through_a_port(void) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm made;
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
    if (rank == 0) MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &made);
    if (rank == 1) MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &made);
    use(made, "port");
    MPI_Comm_disconnect(&made);
}

static void spawn(void) {
    char* arguments[] = {"spawn", NULL};
    MPI_Comm link;
    MPI_Comm all;
    MPI_Comm half;
    MPI_Comm_get_parent(&link);
    const int is_child = link != MPI_COMM_NULL;
    if (!is_child) MPI_Comm_spawn(program, arguments, 2, MPI_INFO_NULL, 0, WORLD, &link, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(use(link, "spawn"), is_child, &all);
    MPI_Comm_split(use(all, "family"), rank, 0, &half);
    use(half, "across");
    MPI_Comm_free(&half);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&link);
}

static long resident_kib(void) {
    long pages = 0;
    char line[64] = "";
    FILE* facts = fopen("/proc/self/statm", "r");
    if (fgets(line, sizeof line, facts)) pages = strtol(strchr(line, ' '), NULL, 10);
    fclose(facts);
    return pages * sysconf(_SC_PAGESIZE) / 1024;
}

/* Prints by how much its memory grew between the first tenth of the pairs and the last. */
static void many(void) {
    const long pairs = strtol(getenv("PAIRS"), NULL, 10);
    long early = 0;
    for (long i = 0; i < pairs; ++i) {
        MPI_Comm copy;
        MPI_Comm_dup(WORLD, &copy);
        MPI_Comm_free(&copy);
        if (i == pairs / 10) early = resident_kib();
    }
    if (rank == 0) printf("%ld\n", resident_kib() - early);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static int sessions(void) {
    MPI_Session session;
    MPI_Group world;
    MPI_Comm made;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    for (int i = 0; i < 2; ++i) {
        MPI_Comm_create_from_group(world, "test", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made);
        use(made, "from_group");
        MPI_Comm_free(&made);
    }
    MPI_Group_free(&world);
    return MPI_Session_finalize(&session);
}
#else
static int sessions(void) { return 77; }
#endif

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"every-way", every_way}, {"port", through_a_port}, {"spawn", spawn}, {"many", many}, {NULL, NULL}};
    program = argv[0];
    return strcmp(argv[1], "sessions") == 0 ? sessions() : play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
