"""Calls MPI from Python through ctypes, which serves any Python and any MPI."""
import ctypes

import commtrail

mpi = ctypes.CDLL(None)


def größe() -> None:
    mpi.MPI_Get_processor_name(ctypes.create_string_buffer(1024), ctypes.byref(ctypes.c_int()))  # SITE call


@commtrail.region("decorated")
def step() -> None:
    größe()  # SITE step


def main() -> None:
    for _ in range(3):
        step()  # SITE first
        with commtrail.region("block"):  # SITE with
            commtrail.value("cells", -7)
            größe()  # SITE second
    for number in range(3):
        exec(compile("größe()", f"made-{number}", "exec"))


mpi.MPI_Init(None, None)
main()  # SITE main
mpi.MPI_Finalize()
