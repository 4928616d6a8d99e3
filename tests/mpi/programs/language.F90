! The same calls as language.c, through mpif.h or the module that BINDING names.
program language
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use commtrail_annotate
#ifdef BINDING
    use BINDING
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
#ifdef TYPED
    type(MPI_Comm) :: copy
    type(MPI_Request) :: requests(2)
#else
    integer :: copy, requests(2)
#endif
    integer :: rank, e, key, mine(4), theirs(4), counts(2), places(2)
    integer(MPI_ADDRESS_KIND) :: attribute
    logical :: found

    call MPI_Init(e)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
    mine = rank
    counts = 2
    places = [0, 2]
    attribute = 7
    call commtrail_name_tag(5, 'Halo  ')
    call commtrail_region_begin('step')
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, e)
    call MPI_Irecv(theirs, 4, MPI_INTEGER, MPI_ANY_SOURCE, 5, copy, requests(1), e)
    call MPI_Isend(mine, 3, MPI_INTEGER, 1 - rank, 5, copy, requests(2), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    call MPI_Allreduce(MPI_IN_PLACE, mine, 4, MPI_INTEGER, MPI_SUM, copy, e)
    call MPI_Gatherv(mine, 2, MPI_INTEGER, theirs, counts, places, MPI_INTEGER, 0, copy, e)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, attribute, e)
    call MPI_Comm_set_attr(copy, key, attribute, e)
    call MPI_Comm_get_attr(copy, key, attribute, found, e)
    call MPI_Comm_free(copy, e)
    call commtrail_value('cells', -12_int64)
    call commtrail_region_end()
    call commtrail_counter('residual', 0.25_real64)
    call commtrail_mark('done')
    call MPI_Finalize(e)
    if (mine(1) /= 1 .or. attribute /= 7) error stop
end program language
