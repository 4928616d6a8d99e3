/* Over TCP, MPICH 4.0 with UCX 1.13 hangs in MPI_Finalize, traced or not: a rank waits for its peers to confirm the
 * closing of a connection, while they already wait in the launcher's barrier. The hosts preload this, so that
 * connections are closed only after that barrier, with the rest of UCX. */
#include <stddef.h>

void* ucp_disconnect_nb(void* endpoint) {
    (void)endpoint;
    return NULL;
}
