"""The last rank sleeps in each step, unless there is an argument."""
import sys
import time

from mpi4py import MPI


def simulate(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(5000))


for step in range(50):
    simulate(0.01)
    if MPI.COMM_WORLD.rank == MPI.COMM_WORLD.size - 1 and len(sys.argv) == 1:
        time.sleep(0.01)
    MPI.COMM_WORLD.allreduce(step)
