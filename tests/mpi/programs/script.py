"""An mpi4py program: pickled objects go through matched probes, and buffers straight through."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
other = 1 - world.rank
theirs = world.sendrecv({"from": world.rank}, other, sendtag=3, source=other)
numbers = array("d", [world.rank + 1.0] * 4)
world.Allreduce(MPI.IN_PLACE, numbers)
if world.rank == 0:
    print(theirs, list(numbers))
