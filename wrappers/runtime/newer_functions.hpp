// Functions that a later library of the same binary interface has, and this mpi.h does not declare. With these
// declarations, a back end that was built for the older library records their arguments too.
#pragma once

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#ifdef __cplusplus
extern "C" {
#endif

typedef struct ompi_instance_t* MPI_Session;  // NOLINT(modernize-use-using): C reads this file too.
int PMPI_Session_init(MPI_Info, MPI_Errhandler, MPI_Session*);
int PMPI_Session_finalize(MPI_Session*);
int PMPI_Group_from_session_pset(MPI_Session, const char*, MPI_Group*);
int PMPI_Comm_create_from_group(MPI_Group, const char*, MPI_Info, MPI_Errhandler, MPI_Comm*);
int PMPI_Intercomm_create_from_groups(MPI_Group, int, MPI_Group, int, const char*, MPI_Info, MPI_Errhandler, MPI_Comm*);
int PMPI_Comm_idup_with_info(MPI_Comm, MPI_Info, MPI_Comm*, MPI_Request*);
int PMPI_Isendrecv(const void*, int, MPI_Datatype, int, int, void*, int, MPI_Datatype, int, int, MPI_Comm,
                   MPI_Request*);
int PMPI_Isendrecv_replace(void*, int, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Request*);
int PMPI_Psend_init(const void*, int, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Info, MPI_Request*);
int PMPI_Precv_init(void*, int, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Info, MPI_Request*);
int PMPI_Parrived(MPI_Request, int, int*);
int PMPIX_Comm_shrink(MPI_Comm, MPI_Comm*);

// Open MPI 4 has the persistent collectives as extensions.
#ifdef OMPI_HAVE_MPI_EXT_PCOLLREQ
#define COMMTRAIL_STANDARD(name) __typeof__(PMPIX_##name##_init) PMPI_##name##_init
COMMTRAIL_STANDARD(Allgather);
COMMTRAIL_STANDARD(Allgatherv);
COMMTRAIL_STANDARD(Allreduce);
COMMTRAIL_STANDARD(Alltoall);
COMMTRAIL_STANDARD(Alltoallv);
COMMTRAIL_STANDARD(Alltoallw);
COMMTRAIL_STANDARD(Barrier);
COMMTRAIL_STANDARD(Bcast);
COMMTRAIL_STANDARD(Exscan);
COMMTRAIL_STANDARD(Gather);
COMMTRAIL_STANDARD(Gatherv);
COMMTRAIL_STANDARD(Neighbor_allgather);
COMMTRAIL_STANDARD(Neighbor_allgatherv);
COMMTRAIL_STANDARD(Neighbor_alltoall);
COMMTRAIL_STANDARD(Neighbor_alltoallv);
COMMTRAIL_STANDARD(Neighbor_alltoallw);
COMMTRAIL_STANDARD(Reduce);
COMMTRAIL_STANDARD(Reduce_scatter);
COMMTRAIL_STANDARD(Reduce_scatter_block);
COMMTRAIL_STANDARD(Scan);
COMMTRAIL_STANDARD(Scatter);
COMMTRAIL_STANDARD(Scatterv);
#undef COMMTRAIL_STANDARD
#endif

#ifdef __cplusplus
}
#endif
#endif

#if defined(MPICH) && MPI_VERSION == 4 && MPI_SUBVERSION == 0
// Only their types are used. In the namespace, they cannot conflict with a header that has some of them early.
#ifdef __cplusplus
namespace commtrail {
#endif

int PMPI_Request_get_status_all(int, const MPI_Request[], int*, MPI_Status*);
int PMPI_Request_get_status_any(int, const MPI_Request[], int*, int*, MPI_Status*);
int PMPI_Request_get_status_some(int, const MPI_Request[], int*, int[], MPI_Status*);
int PMPI_Buffer_iflush(MPI_Request*);
int PMPI_Comm_iflush_buffer(MPI_Comm, MPI_Request*);
int PMPI_Session_iflush_buffer(MPI_Session, MPI_Request*);

#ifdef __cplusplus
}
#endif
#endif
