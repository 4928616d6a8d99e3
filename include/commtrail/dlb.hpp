// The load balancer for C++17 and later:  for (int64_t job : balancer.round(jobs)) work(job);
#ifndef COMMTRAIL_DLB_HPP
#define COMMTRAIL_DLB_HPP

#include <exception>
#include <stdexcept>
#include <utility>
#include <vector>

#include "dlb.h"

namespace commtrail {

class BalancerError : public std::runtime_error {
public:
    explicit BalancerError(int code) : std::runtime_error(commtrail_dlb_error_text(code)), code_(code) {}
    /// One of the COMMTRAIL_DLB_ codes.
    int code() const { return code_; }

    template <typename Result>
    static Result check(Result result) {
        if (result < 0) throw BalancerError(static_cast<int>(result));
        return result;
    }

private:
    int code_;
};

/// The jobs [begin, end).
struct Slice {
    int64_t begin = 0;
    int64_t end = 0;
};

/// The slices that this rank is given in a round. It can be walked once.
class Slices {
public:
    struct End {};

    class Iterator {
    public:
        Iterator(commtrail_dlb* dlb, int64_t at_most) : dlb_(dlb), at_most_(at_most) { ++*this; }
        Slice operator*() const { return slice_; }
        bool operator!=(End) const { return slice_.begin != slice_.end; }
        Iterator& operator++() {
            BalancerError::check(commtrail_dlb_give_more(dlb_, at_most_, &slice_.begin, &slice_.end));
            return *this;
        }

    private:
        commtrail_dlb* dlb_;
        int64_t at_most_;
        Slice slice_;
    };

    Slices(commtrail_dlb* dlb, int64_t at_most) : dlb_(dlb), at_most_(at_most) {}
    Iterator begin() const { return {dlb_, at_most_}; }
    End end() const { return {}; }

private:
    commtrail_dlb* dlb_;
    int64_t at_most_;
};

/// The jobs that this rank is given in a round, one by one.
class [[nodiscard]] Round {
public:
    struct Iterator : Slices::Iterator {
        using Slices::Iterator::Iterator;
        int64_t operator*() const { return Slices::Iterator::operator*().begin; }
    };

    explicit Round(commtrail_dlb* dlb) : dlb_(dlb) {}
    Iterator begin() const { return {dlb_, 1}; }
    Slices::End end() const { return {}; }
    Slices slices(int64_t at_most) const { return {dlb_, at_most}; }

private:
    commtrail_dlb* dlb_;
};

/// Making one, destroying it and starting a round are collective. dlb.h describes the calls; they throw BalancerError.
class Balancer {
public:
    struct Colour {
        int64_t colour;
        int64_t index;
    };

    explicit Balancer(MPI_Comm comm, const commtrail_dlb_options& options = {}) {
        BalancerError::check(commtrail_dlb_create(comm, &options, &dlb_));
    }
    Balancer(Balancer&& other) noexcept : dlb_(std::exchange(other.dlb_, nullptr)) {}
    Balancer& operator=(Balancer&& other) noexcept {
        std::swap(dlb_, other.dlb_);
        return *this;
    }
    /// An exception may be this rank's alone, and a collective call would hang. MPI_Finalize then closes the balancer.
    ~Balancer() {
        if (std::uncaught_exceptions() <= exceptions_) commtrail_dlb_free(&dlb_);
    }

    Round round(int64_t jobs) { return started(commtrail_dlb_setup(dlb_, jobs)); }
    Round round_from_range(int64_t begin, int64_t end) { return started(commtrail_dlb_setup_range(dlb_, begin, end)); }
    Round round_robin(int64_t jobs) { return started(commtrail_dlb_setup_round_robin(dlb_, jobs)); }
    Round round_of_colours(const std::vector<int64_t>& counts) {
        return started(commtrail_dlb_setup_colours(dlb_, static_cast<int64_t>(counts.size()), counts.data()));
    }

    Colour colour_of(int64_t job) const {
        int64_t index = 0;
        const int64_t colour = BalancerError::check(commtrail_dlb_colour_of(dlb_, job, &index));
        return {colour, index};
    }
    void poll() { BalancerError::check(commtrail_dlb_poll(dlb_)); }
    commtrail_dlb_stats stats() const {
        commtrail_dlb_stats stats;
        BalancerError::check(commtrail_dlb_get_stats(dlb_, &stats));
        return stats;
    }
    void print_stats(FILE* file = stdout) const { BalancerError::check(commtrail_dlb_print_stats(dlb_, file)); }
    commtrail_dlb* handle() const { return dlb_; }

private:
    Round started(int code) const {
        BalancerError::check(code);
        return Round(dlb_);
    }

    commtrail_dlb* dlb_ = nullptr;
    int exceptions_ = std::uncaught_exceptions();
};

}  // namespace commtrail

#endif
