/* The programs that the rules for findings were developed with. */
#include <fcntl.h>
#include <unistd.h>

#include "planted.h"

enum { large = 1 << 18, huge = 1 << 24 };
static char out[huge], in[huge];

WORK(relax)
WORK(integrate)
WORK(refine)
WORK(read_mesh)

static void exchange_halos(int bytes, double milliseconds) {
    MPI_Request receive, send;
    MPI_Irecv(in, bytes, MPI_CHAR, (me + last) % ranks, 0, WORLD, &receive);
    relax(milliseconds);
    MPI_Isend(out, bytes, MPI_CHAR, (me + 1) % ranks, 0, WORLD, &send);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
}

static void pipeline(double milliseconds) {
    if (me > 0) MPI_Recv(in, 8, MPI_CHAR, me - 1, 0, WORLD, MPI_STATUS_IGNORE);
    integrate(milliseconds);
    if (me < last) MPI_Send(out, 8, MPI_CHAR, me + 1, 0, WORLD);
}

APART static void checkpoint(void) {
    const int file = open("checkpoint", O_WRONLY | O_CREAT | O_SYNC, 0600);
    for (const double end = MPI_Wtime() + 0.04; MPI_Wtime() < end;) {
        if (pwrite(file, out, large, 0) != large) MPI_Abort(WORLD, 1);
    }
    close(file);
}

APART static void back_off(void) { usleep(15000); }

static void pass(int from, int bytes) {
    if (me == from) MPI_Send(out, bytes, MPI_CHAR, !me, 0, WORLD);
    if (me == !from) MPI_Recv(in, bytes, MPI_CHAR, from, 0, WORLD, MPI_STATUS_IGNORE);
}

static void many_questions(void) {
    enum { questions = 5000 };
    for (int i = 0; i < (fixed ? 1 : questions); ++i) {
        pass(0, fixed ? 8 * questions : 8);
        pass(1, fixed ? 8 * questions : 8);
    }
}

int main(int argc, char** argv) {
    start(&argc, &argv);
    for (int step = 0; step < 50; ++step) {
        CASE("halo") exchange_halos(large, uneven(last, 24, 8));
        CASE("pipeline") pipeline(uneven(0, 24, 8));
        CASE("smaller-function") integrate(16), refine(uneven(last, 10, 1)), sum_up();
        CASE("one-core") relax(8), sum_up();
        CASE("sleep") {
            relax(8);
            if (me == 0 && !fixed) back_off();
            sum_up();
        }
        CASE("checkpoint") {
            relax(10);
            if (me == 0 && step % 4 == 0 && !fixed) checkpoint();
            sum_up();
        }
        CASE("burst") integrate(8), refine(step >= 30 && step < 33 && !fixed ? 200 : 1), sum_up();
        CASE("small-messages") relax(8), many_questions();
        CASE("large-messages") exchange_halos(fixed ? 8 : huge, 6);
        CASE("serial-section") {
            if (!fixed) read_mesh(16);
#pragma omp parallel num_threads(2)
            {
                if (fixed) read_mesh(8);
                relax(6);
            }
            sum_up();
        }
        CASE("even-halo") exchange_halos(1024, 20);
        CASE("even-pipeline") pipeline(10), pipeline(10);
        CASE("even-threads") {
#pragma omp parallel num_threads(2)
            relax(20);
            sum_up();
        }
    }
    return MPI_Finalize();
}
