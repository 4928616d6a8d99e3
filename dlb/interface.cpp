// The C interface: it checks arguments, and lets no exception out.
#include <memory>

#include "dlb/balancer.hpp"
#include "dlb/table.hpp"

using namespace commtrail::dlb;

struct commtrail_dlb {
    std::optional<Balancer> balancer;  ///< Empty after MPI_Finalize.
    int key = MPI_KEYVAL_INVALID;      ///< Of the attribute on MPI_COMM_SELF whose deletion closes the balancer.
    int closing_code = COMMTRAIL_DLB_SUCCESS;
};

namespace {

template <typename Result = int, typename Body>
Result guarded(Body body) noexcept {
    try {
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
            return COMMTRAIL_DLB_SUCCESS;
        } else {
            return static_cast<Result>(body());
        }
    } catch (const Failure& failure) {
        return failure.code;
    } catch (const std::bad_alloc&) {
        return COMMTRAIL_DLB_NO_MEMORY;
    }
}

template <typename Handle>
auto& balancer_of(Handle* dlb) {
    require(dlb != nullptr, COMMTRAIL_DLB_BAD_ARGUMENT);
    require(dlb->balancer.has_value(), COMMTRAIL_DLB_NO_MPI);
    return *dlb->balancer;
}

void require_mpi() {
    int initialised = 0;
    int finalised = 0;
    MPI_Initialized(&initialised);
    MPI_Finalized(&finalised);
    require(initialised != 0 && finalised == 0, COMMTRAIL_DLB_NO_MPI);
}

// MPI_Finalize deletes such attributes first, newest first, while all of MPI still works.
int close_balancer(MPI_Comm, int, void* attribute, void*) {
    auto* dlb = static_cast<commtrail_dlb*>(attribute);
    dlb->closing_code = guarded([&] { balancer_of(dlb).close(); });
    dlb->balancer.reset();
    return MPI_SUCCESS;
}

}  // namespace

int commtrail_dlb_create(MPI_Comm comm, const commtrail_dlb_options* options, commtrail_dlb** dlb) {
    return guarded([&] {
        if (dlb != nullptr) *dlb = nullptr;
        require_mpi();
        auto made = std::make_unique<commtrail_dlb>();
        made->balancer.emplace(comm, options != nullptr ? *options : commtrail_dlb_options{}, dlb != nullptr);
        check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_balancer, &made->key, nullptr));
        check(MPI_Comm_set_attr(MPI_COMM_SELF, made->key, made.get()));
        *dlb = made.release();
    });
}

int commtrail_dlb_create_f(const int* comm, const commtrail_dlb_options* options, commtrail_dlb** dlb) {
    return guarded([&] {
        if (dlb != nullptr) *dlb = nullptr;
        require(comm != nullptr, COMMTRAIL_DLB_BAD_ARGUMENT);
        require_mpi();
#if MPI_VERSION >= 5  // Its standard binary interface has no conversions from Fortran.
        return commtrail_dlb_create(MPI_Comm_fromint(*comm), options, dlb);
#else
        return commtrail_dlb_create(MPI_Comm_f2c(*comm), options, dlb);
#endif
    });
}

int commtrail_dlb_free(commtrail_dlb** dlb) {
    return guarded([&] {
        require(dlb != nullptr, COMMTRAIL_DLB_BAD_ARGUMENT);
        if (*dlb == nullptr) return int{COMMTRAIL_DLB_SUCCESS};
        if ((*dlb)->balancer) {
            check(MPI_Comm_delete_attr(MPI_COMM_SELF, (*dlb)->key));
            check(MPI_Comm_free_keyval(&(*dlb)->key));
        }
        const std::unique_ptr<commtrail_dlb> closed(std::exchange(*dlb, nullptr));
        return closed->closing_code;
    });
}

int commtrail_dlb_setup(commtrail_dlb* dlb, int64_t jobs) {
    return guarded([&] { balancer_of(dlb).setup_blocks(jobs); });
}

int commtrail_dlb_setup_range(commtrail_dlb* dlb, int64_t begin, int64_t end) {
    return guarded([&] { balancer_of(dlb).setup_range(begin, end); });
}

int commtrail_dlb_setup_colours(commtrail_dlb* dlb, int64_t colours, const int64_t* counts) {
    return guarded([&] { balancer_of(dlb).setup_colours(colours, counts); });
}

int commtrail_dlb_setup_round_robin(commtrail_dlb* dlb, int64_t jobs) {
    return guarded([&] { balancer_of(dlb).setup_round_robin(jobs); });
}

int64_t commtrail_dlb_give_more(commtrail_dlb* dlb, int64_t at_most, int64_t* begin, int64_t* end) {
    return guarded<int64_t>([&] {
        require(at_most > 0 && begin != nullptr && end != nullptr, COMMTRAIL_DLB_BAD_ARGUMENT);
        const Range slice = balancer_of(dlb).give_more(at_most);
        *begin = static_cast<int64_t>(slice.front);
        *end = static_cast<int64_t>(slice.back);
        return slice.size();
    });
}

int64_t commtrail_dlb_colour_of(const commtrail_dlb* dlb, int64_t job, int64_t* index) {
    return guarded<int64_t>([&] {
        const auto found = balancer_of(dlb).numbering().colour_of(job);
        require(found.has_value(), COMMTRAIL_DLB_BAD_ARGUMENT);
        if (index != nullptr) *index = static_cast<int64_t>(found->second);
        return found->first;
    });
}

int commtrail_dlb_poll(commtrail_dlb* dlb) {
    return guarded([&] { balancer_of(dlb).poll(); });
}

int commtrail_dlb_get_stats(const commtrail_dlb* dlb, commtrail_dlb_stats* stats) {
    return guarded([&] {
        require(stats != nullptr, COMMTRAIL_DLB_BAD_ARGUMENT);
        *stats = balancer_of(dlb).stats();
    });
}

int commtrail_dlb_print_stats(const commtrail_dlb* dlb, FILE* file) {
    return guarded([&] {
        const Balancer& balancer = balancer_of(dlb);
        print_table(balancer.communicator(), balancer.stats(), file != nullptr ? file : stdout);
    });
}

const char* commtrail_dlb_error_text(int64_t code) {
    switch (code) {
        case COMMTRAIL_DLB_BAD_ARGUMENT:
            return "an argument of the balancer is null or out of range, here or on another rank";
        case COMMTRAIL_DLB_BAD_COMMUNICATOR: return "the balancer needs an intracommunicator";
        case COMMTRAIL_DLB_NO_MPI: return "the balancer works only between MPI_Init and MPI_Finalize";
        case COMMTRAIL_DLB_NO_ROUND: return "the balancer has no round: call a set-up first";
        case COMMTRAIL_DLB_UNFINISHED: return "the last round has jobs left: call give_more until it returns 0";
        case COMMTRAIL_DLB_MISMATCH: return "the ranks gave the balancer different options, set-ups or job counts";
        case COMMTRAIL_DLB_OVERLAP: return "the ranks' ranges of jobs overlap";
        case COMMTRAIL_DLB_NO_MEMORY: return "the balancer is out of memory";
        case COMMTRAIL_DLB_MPI_FAILED:
            return "an MPI call of the balancer failed, or this MPI has no windows with the unified memory model";
        case COMMTRAIL_DLB_CANNOT_WRITE: return "cannot write the balancer's statistics";
        default: return code >= 0 ? "success" : "not a code of the balancer";
    }
}

void commtrail_dlb_error_text_f(int code, char* text, int length) {
    const char* rest = commtrail_dlb_error_text(code);
    for (int at = 0; at < length; ++at) text[at] = *rest != '\0' ? *rest++ : ' ';
}
