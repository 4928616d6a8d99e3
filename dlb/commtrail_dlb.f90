! The load balancer for Fortran. <commtrail/dlb.h> describes the calls. As in C, jobs and colours count from 0, and a
! slice ends before `end`. The module holds no code, so any compiler can make its own .mod file from it.
module commtrail_dlb
    use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int, c_int64_t, c_ptr
    implicit none
    private :: c_char, c_double, c_int

    integer(c_int), parameter :: COMMTRAIL_DLB_SUCCESS = 0, COMMTRAIL_DLB_BAD_ARGUMENT = -1, &
        COMMTRAIL_DLB_BAD_COMMUNICATOR = -2, COMMTRAIL_DLB_NO_MPI = -3, COMMTRAIL_DLB_NO_ROUND = -4, &
        COMMTRAIL_DLB_UNFINISHED = -5, COMMTRAIL_DLB_MISMATCH = -6, COMMTRAIL_DLB_OVERLAP = -7, &
        COMMTRAIL_DLB_NO_MEMORY = -8, COMMTRAIL_DLB_MPI_FAILED = -9, COMMTRAIL_DLB_CANNOT_WRITE = -10

    type, bind(c) :: commtrail_dlb_options
        integer(c_int64_t) :: seed = 0
        integer(c_int) :: deterministic = 0, ranks_per_node = 0
    end type

    type, bind(c) :: commtrail_dlb_stats
        integer(c_int64_t) :: jobs, slices, smallest_slice, largest_slice
        integer(c_int64_t) :: steals_tried, steals_won, steals_empty, steals_contended, steals_remote, jobs_stolen
        real(c_double) :: seconds, wait_seconds, longest_wait_seconds, final_wait_seconds, efficiency
    end type

    interface
        ! `comm` is an integer of `use mpi`, or a type(MPI_Comm) of `use mpi_f08`, which holds just that integer.
        integer(c_int) function commtrail_dlb_create(comm, options, dlb) bind(c, name="commtrail_dlb_create_f")
            import
            type(*), intent(in) :: comm
            type(commtrail_dlb_options), intent(in), optional :: options
            type(c_ptr), intent(out) :: dlb
        end function

        integer(c_int) function commtrail_dlb_free(dlb) bind(c)
            import
            type(c_ptr), intent(inout) :: dlb
        end function

        integer(c_int) function commtrail_dlb_setup(dlb, jobs) bind(c)
            import
            type(c_ptr), value :: dlb
            integer(c_int64_t), value :: jobs
        end function

        integer(c_int) function commtrail_dlb_setup_range(dlb, begin, end) bind(c)
            import
            type(c_ptr), value :: dlb
            integer(c_int64_t), value :: begin, end
        end function

        integer(c_int) function commtrail_dlb_setup_colours(dlb, colours, counts) bind(c)
            import
            type(c_ptr), value :: dlb
            integer(c_int64_t), value :: colours
            integer(c_int64_t), intent(in) :: counts(*)
        end function

        integer(c_int) function commtrail_dlb_setup_round_robin(dlb, jobs) bind(c)
            import
            type(c_ptr), value :: dlb
            integer(c_int64_t), value :: jobs
        end function

        integer(c_int64_t) function commtrail_dlb_give_more(dlb, at_most, begin, end) bind(c)
            import
            type(c_ptr), value :: dlb
            integer(c_int64_t), value :: at_most
            integer(c_int64_t), intent(out) :: begin, end
        end function

        integer(c_int64_t) function commtrail_dlb_colour_of(dlb, job, index) bind(c)
            import
            type(c_ptr), value :: dlb
            integer(c_int64_t), value :: job
            integer(c_int64_t), intent(out), optional :: index
        end function

        integer(c_int) function commtrail_dlb_poll(dlb) bind(c)
            import
            type(c_ptr), value :: dlb
        end function

        integer(c_int) function commtrail_dlb_get_stats(dlb, stats) bind(c)
            import
            type(c_ptr), value :: dlb
            type(commtrail_dlb_stats), intent(out) :: stats
        end function

        ! Leave `file` out: the table goes to standard output.
        integer(c_int) function commtrail_dlb_print_stats(dlb, file) bind(c)
            import
            type(c_ptr), value :: dlb
            type(*), optional :: file
        end function

        ! call commtrail_dlb_error_text(code, text, len(text))
        subroutine commtrail_dlb_error_text(code, text, length) bind(c, name="commtrail_dlb_error_text_f")
            import
            integer(c_int), value :: code, length
            character(kind=c_char), intent(out) :: text(*)
        end subroutine
    end interface
end module
