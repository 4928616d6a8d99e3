! The last rank has most of the columns in daylight, unless there is an argument.
module physics
  implicit none
contains
  subroutine radiation(seconds)
    real, intent(in) :: seconds
    real, volatile :: flux
    real :: start, now
    integer :: i
    call cpu_time(start)
    now = start
    flux = 0
    do while (now < start + seconds)
      do i = 1, 20000
        flux = flux * 0.5 + i
      end do
      call cpu_time(now)
    end do
  end subroutine
end module

program columns
  use mpi
  use physics
  implicit none
  integer :: me, ranks, step, error
  real :: seconds, mine(1), all(64)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  seconds = merge(0.022, 0.01, me == ranks - 1)
  if (command_argument_count() > 0) seconds = 0.01 + 0.012 / ranks
  mine = seconds
  do step = 1, 50
    call radiation(seconds)
    call MPI_Allgather(mine, 1, MPI_REAL, all, 1, MPI_REAL, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
