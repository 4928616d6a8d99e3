// Messages as the program sent them.
#include <climits>

#include "tools/replay/play/mpi.hpp"
#include "tools/replay/play/transport.hpp"

namespace commtrail::replay {
namespace {

/// A number of bytes as a count and a datatype. MPI lets a datatype be freed while a request still uses it.
class Extent {
public:
    explicit Extent(Bytes bytes) : count(static_cast<int>(bytes.value)) {
        if (bytes.value > INT_MAX) [[unlikely]]
            make_type(bytes.value);
    }
    Extent(const Extent&) = delete;
    ~Extent() {
        if (type != MPI_BYTE) MPI_Type_free(&type);
    }

    int count;
    MPI_Datatype type = MPI_BYTE;

private:
    void make_type(uint64_t bytes) {
        constexpr uint64_t piece = 1 << 30;
        std::array<MPI_Datatype, 2> types{MPI_DATATYPE_NULL, MPI_BYTE};
        check(MPI_Type_contiguous(piece, MPI_BYTE, types.data()));
        const std::array lengths{static_cast<int>(bytes / piece), static_cast<int>(bytes % piece)};
        const std::array<MPI_Aint, 2> offsets{0, static_cast<MPI_Aint>(bytes - bytes % piece)};
        check(MPI_Type_create_struct(2, lengths.data(), offsets.data(), types.data(), &type));
        check(MPI_Type_commit(&type));
        check(MPI_Type_free(types.data()));
        count = 1;
    }
};

class TwoSided : public Transport {
public:
    TwoSided(const Communicators& comms, const Needs& needs) : comms_(comms) {
        if (needs.buffered == Bytes{}) return;
        attached_ = std::make_unique_for_overwrite<std::byte[]>(needs.buffered.value);
        check(MPI_Buffer_attach(attached_.get(), static_cast<int>(needs.buffered.value)));
    }

    void start(Request& message) override {
        const Step& step = message.step;
        const Extent extent(message.bytes);
        if (step.action == Action::send) {
            static constexpr std::array by_mode{MPI_Isend, MPI_Ibsend, MPI_Issend, MPI_Irsend};
            return send(by_mode[raw(step.mode)], message, extent, &message.handle);
        }
        if (step.function == FunctionKind::matched_probe && !step.in_turn && !step.postponed) {
            MPI_Message found = MPI_MESSAGE_NULL;
            check(MPI_Mprobe(raw(step.peer), raw(step.tag), comms_[step.comm], &found, MPI_STATUS_IGNORE));
            return check(MPI_Imrecv(message.data(), extent.count, extent.type, &found, &message.handle));
        }
        check(MPI_Irecv(message.data(), extent.count, extent.type, raw(step.peer), raw(step.tag), comms_[step.comm],
                        &message.handle));
    }

    void perform(Request& message) override {
        const Step& step = message.step;
        const Extent extent(message.bytes);
        static constexpr std::array by_mode{MPI_Send, MPI_Bsend, MPI_Ssend, MPI_Rsend};
        if (step.action == Action::send) return send(by_mode[raw(step.mode)], message, extent);
        check(MPI_Recv(message.data(), extent.count, extent.type, raw(step.peer), raw(step.tag), comms_[step.comm],
                       MPI_STATUS_IGNORE));
    }

    void exchange(Request& send, Request& receive) override {
        const Extent out(send.bytes);
        const Extent in(receive.bytes);
        check(MPI_Sendrecv(send.data(), out.count, out.type, raw(send.step.peer), raw(send.step.tag), receive.data(),
                           in.count, in.type, raw(receive.step.peer), raw(receive.step.tag), comms_[send.step.comm],
                           MPI_STATUS_IGNORE));
    }

    void probe(const Step& step) override {
        check(MPI_Probe(raw(step.peer), raw(step.tag), comms_[step.comm], MPI_STATUS_IGNORE));
    }

    void await(std::span<Request* const> /*requests*/) override {}
    bool has_delivered(const Request& /*request*/) override { return true; }

    void close() override {
        void* buffer = nullptr;
        int size = 0;
        if (attached_ != nullptr) check(MPI_Buffer_detach(&buffer, &size));
    }

private:
    /// A buffered send that finds no room tries again, until the receivers have made some.
    template <typename Function, typename... Handle>
    void send(Function* function, const Request& message, const Extent& extent, Handle... handle) const {
        const Step& step = message.step;
        for (;;) {
            const int code = function(message.data(), extent.count, extent.type, raw(step.peer), raw(step.tag),
                                      comms_[step.comm], handle...);
            if (code == MPI_SUCCESS) return;
            int kind = MPI_SUCCESS;
            MPI_Error_class(code, &kind);
            if (step.mode != SendMode::buffered || kind != MPI_ERR_BUFFER) check(code);
            make_progress();
        }
    }

    const Communicators& comms_;
    std::unique_ptr<std::byte[]> attached_;
};

}  // namespace

std::unique_ptr<Transport> two_sided_transport(const Communicators& comms, const Needs& needs) {
    return std::make_unique<TwoSided>(comms, needs);
}

}  // namespace commtrail::replay
