! Automatic arrays and recursion, behind the Fortran binding.
program deep_calls
    use mpi
    implicit none
    integer :: error, round
    call MPI_Init(error)
    do round = 1, 6
        call descend(mod(round, 3), 10 * round)
    end do
    call MPI_Finalize(error)
contains
    recursive subroutine descend(depth, cells)
        integer, intent(in) :: depth, cells
        integer :: work(cells)
        work = depth
        if (depth > 0) call descend(depth - 1, cells + 7)
        call MPI_Bcast(work, cells, MPI_INTEGER, 0, MPI_COMM_SELF, error)
    end subroutine
end program
