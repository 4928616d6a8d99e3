/* One-sided communication and MPI-IO on 2 ranks. */
#include "expect.h"

static void windows(void) {
    const int other = 1 - rank;
    int* memory = NULL;
    MPI_Win window;
    MPI_Group world;
    MPI_Group partner;
    MPI_Request request;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &other, &partner);
    MPI_Win_allocate(400, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_set_name(window, "halo");

    MPI_Win_fence(0, window);
    MPI_Put(out, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    MPI_Get(in, 2, MPI_INT, other, 8, 2, MPI_INT, window);
    MPI_Put(out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

    MPI_Win_post(partner, 0, window);
    MPI_Win_start(partner, 0, window);
    MPI_Accumulate(out, 3, MPI_INT, other, 16, 3, MPI_INT, MPI_SUM, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Barrier(WORLD);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other, 0, window);
    MPI_Fetch_and_op(NULL, in, MPI_INT, other, 0, MPI_NO_OP, window);
    MPI_Win_flush(other, window);
    EXPECT(in[0] == 1000 * rank);
    MPI_Compare_and_swap(out, out + 1, in, MPI_INT, other, 24, window);
    MPI_Win_unlock(other, window);
    MPI_Barrier(WORLD);

    MPI_Win_lock_all(0, window);
    MPI_Rget(in, 4, MPI_INT, other, 32, 4, MPI_INT, window, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Get_accumulate(out, 5, MPI_INT, in, 5, MPI_INT, other, 40, 5, MPI_INT, MPI_SUM, window);
    MPI_Win_flush_local_all(window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);

    MPI_Win_create(in, 8, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_free(&window);
}

static void files(void) {
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, "data.bin", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 40 * rank, out, 10, MPI_INT, IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_seek(file, -8, MPI_SEEK_END);
    MPI_File_read(file, in, 5, MPI_INT, IGNORE);
    EXPECT(in[1] == 1009);
    MPI_File_iread_at(file, 4, in, 3, MPI_INT, &request);
    MPI_Wait(&request, IGNORE);
    MPI_File_read_at_all_begin(file, 8, in, 4, MPI_INT);
    MPI_File_read_at_all_end(file, in, IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {{"windows", windows}, {"files", files}, {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
