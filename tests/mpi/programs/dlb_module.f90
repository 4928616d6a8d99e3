! Calls each function of the balancer's module, with an integer communicator.
program dlb_module
    use mpi
    use commtrail_dlb
    implicit none
    integer, parameter :: long = c_int64_t
    type(c_ptr) :: dlb
    type(commtrail_dlb_stats) :: stats
    integer(long) :: begin, end, index, jobs
    integer :: rank, error
    character(len=60) :: text

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    error = commtrail_dlb_create(MPI_COMM_NULL, dlb=dlb)
    call commtrail_dlb_error_text(error, text, len(text))
    if (error /= COMMTRAIL_DLB_BAD_COMMUNICATOR .or. text /= 'the balancer needs an intracommunicator') error stop 1
    if (commtrail_dlb_create(MPI_COMM_WORLD, commtrail_dlb_options(seed=3, ranks_per_node=1), dlb) /= 0) error stop 2

    if (commtrail_dlb_setup_range(dlb, 100_long * rank, 100_long * rank + 10) /= 0) error stop 3
    if (all_jobs() /= 20) error stop 4
    if (commtrail_dlb_setup_round_robin(dlb, 7_long) /= 0) error stop 5
    if (all_jobs() /= 7) error stop 6
    if (commtrail_dlb_setup_colours(dlb, 2_long, [2_long**33, 5_long]) /= 0) error stop 7
    if (commtrail_dlb_colour_of(dlb, 2_long**33 + 4, index) /= 1) error stop 8
    if (index /= 4) error stop 9
    if (all_jobs() /= 2_long**33 + 5) error stop 10

    if (commtrail_dlb_get_stats(dlb, stats) /= 0) error stop 11
    if (stats%jobs /= jobs .or. stats%seconds <= 0) error stop 12
    if (abs(stats%efficiency - (1 - stats%wait_seconds / stats%seconds)) > 1e-9) error stop 13
    if (commtrail_dlb_print_stats(dlb) /= 0) error stop 14
    if (commtrail_dlb_free(dlb) /= 0) error stop 15
    call MPI_Finalize(error)
contains
    integer(long) function all_jobs() result(total)
        jobs = 0
        do while (commtrail_dlb_give_more(dlb, 2_long**30, begin, end) > 0)
            jobs = jobs + end - begin
            if (commtrail_dlb_poll(dlb) /= 0) error stop 16
        end do
        call MPI_Allreduce(jobs, total, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD, error)
    end function
end program
