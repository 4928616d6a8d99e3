/* A faulty network, to preload under a replay. FAULT in the environment says what it does. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int has_fault(const char* name) { return strcmp(getenv("FAULT"), name) == 0; }

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request) {
    if (has_fault("corrupt") && tag == 1) ((char*)data)[77] ^= 4;
    if (has_fault("misdeliver") && (tag == 1 || tag == 2)) tag = 3 - tag;
    if (has_fault("lose") && tag == 1) to = MPI_PROC_NULL;
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Put(const void* data, int count, MPI_Datatype type, int to, MPI_Aint place, int target_count,
            MPI_Datatype target_type, MPI_Win window) {
    static int damaged = 0;
    if (has_fault("corrupt") && count == 1000 && damaged++ == 0) ((char*)data)[77] ^= 4;
    return PMPI_Put(data, count, type, to, place, target_count, target_type, window);
}
