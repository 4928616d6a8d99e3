// Spawn, connect, accept and join. The other side may be untraced, so the tracer sends it nothing.
#include <deque>

#include "output/base/host.hpp"
#include "wrappers/calls/constructors.hpp"
#include "wrappers/calls/families.hpp"
#include "wrappers/paths/loaded_module.hpp"
#include "wrappers/runtime/agreement.hpp"
#include "wrappers/runtime/job.hpp"

namespace commtrail {
namespace {

/// Where MPI would find `command`. Empty if it would not; MPI then reports the error.
std::string findable(const std::string& command, MPI_Info info) {
    const auto value_of = [&](const char* key) {
        char value[MPI_MAX_INFO_VAL + 1] = {};
        int found = 0;
        if (info != MPI_INFO_NULL) PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
        return std::string(value);
    };

    const std::string first = value_of("path");
    return find_program(command, (first.empty() ? "" : first + ':') + environment_value("PATH") + ":.",
                        value_of("wdir"));
}

/// One command of a spawn, started through `spawned` so that it is traced into this trace whatever the launcher
/// forwards.
class TracedCommand {
public:
    TracedCommand(const char* command, char** arguments, MPI_Info info, const Uuid& link)
        : command_(command), arguments_(arguments) {
        const std::string program = command != nullptr ? findable(command, info) : "";
        std::error_code absent;
        starter_ = std::filesystem::canonical(LoadedModule::at(reinterpret_cast<uintptr_t>(findable)).name, absent)
                       .replace_filename("spawned");
        if (program.empty() || absent) return;
        words_ = environment_of_child(link);
        words_.insert(words_.end(), {"--", program, command});
        for (std::string& word : words_) pointers_.push_back(word.data());
        for (char** argument = arguments; argument != nullptr && *argument != nullptr; ++argument)
            pointers_.push_back(*argument);
        pointers_.push_back(nullptr);
        command_ = starter_.c_str();
        arguments_ = pointers_.data();
    }

    char* command() const { return const_cast<char*>(command_); }
    char** arguments() const { return arguments_; }

private:
    const char* command_;
    char** arguments_;
    std::filesystem::path starter_;
    std::vector<std::string> words_;
    std::vector<char*> pointers_;
};

/// `rewrite(link)` replaces the call's commands, on the root.
int spawn_with(auto& call, int root, MPI_Comm comm, MPI_Comm* made, auto&& rewrite) {
    CommState* parent = find_comm(comm);
    if (parent == nullptr) return call.forward();
    const Uuid link = parent->lineage.child({'p', parent->creations, 0});
    if (parent->rank == root) on_own_stack([&] { rewrite(link); });
    return make_comm(call, comm, made, [&]() -> CommState& {
        ++parent->creations;
        job().spans_jobs = true;
        NewComm children(*made);
        children.state.is_first_group = true;
        return define_comm(std::move(children), link, parent->id, call.call_site());
    });
}

constexpr auto spawn = [](auto& call, const char*& command, char**& arguments, int, MPI_Info info, int root,
                          MPI_Comm comm, MPI_Comm* made, int*) {
    std::optional<TracedCommand> traced;
    return spawn_with(call, root, comm, made, [&](const Uuid& link) {
        traced.emplace(command, arguments, info, link);
        command = traced->command();
        arguments = traced->arguments();
    });
};

constexpr auto spawn_multiple = [](auto& call, int count, char**& commands, char***& arguments, const int*,
                                   const MPI_Info* infos, int root, MPI_Comm comm, MPI_Comm* made, int*) {
    std::deque<TracedCommand> traced;
    std::vector<char*> new_commands;
    std::vector<char**> new_arguments;
    char* none = nullptr;
    return spawn_with(call, root, comm, made, [&](const Uuid& link) {
        if (count <= 0 || commands == nullptr || infos == nullptr) return;
        for (int i = 0; i < count; ++i) {
            const TracedCommand& each =
                traced.emplace_back(commands[i], arguments != MPI_ARGVS_NULL ? arguments[i] : &none, infos[i], link);
            new_commands.push_back(each.command());
            new_arguments.push_back(each.arguments());
        }
        commands = new_commands.data();
        arguments = new_arguments.data();
    });
};

/// Both sides know the port, and count how often they have used it.
template <bool accepts>
constexpr auto connect = [](auto& call, const char* port, MPI_Info, int root, MPI_Comm comm, MPI_Comm* made) {
    return make_comm(call, comm, made, [&]() -> CommState& {
        CommState& side = *find_comm(comm);
        Uuid uuid = side.next_child();
        NewComm link(*made);
        if (!link.state.has_strangers) return define_by_agreement(std::move(link), side.id, call.call_site());
        if (!side.has_strangers) {
            if (side.rank == root) uuid = job().next_of_kind(Uuid::of_text(port));
            PMPI_Bcast(&uuid, 2, MPI_UINT64_T, root, comm);
        }
        job().spans_jobs = true;
        link.state.is_first_group = accepts;
        return define_comm(std::move(link), uuid, side.id, call.call_site());
    });
};

constexpr auto join = [](auto& call, int, MPI_Comm* made) {
    return make_comm_among_members(call, made, [&]() -> CommState& {
        NewComm link(*made);
        if (!link.state.has_strangers) return define_by_agreement(std::move(link), CommId::none, call.call_site());
        job().spans_jobs = true;
        return define_comm(std::move(link), Uuid::random(), CommId::none, call.call_site());
    });
};

}  // namespace

void bind_dynamic_processes(void** wrappers) { COMMTRAIL_ROWS_dynamic_processes(COMMTRAIL_BIND) }

}  // namespace commtrail
