#include "tools/run/preloading.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "output/base/error.hpp"
#include "output/base/host.hpp"
#include "output/folder/folder.hpp"
#include "output/folder/settings.hpp"
#include "tools/cli/installation.hpp"

namespace commtrail::cli {
namespace fs = std::filesystem;
namespace {

void append_to(const char* variable, const std::string& word, char separator) {
    const std::string earlier = environment_value(variable);
    setenv(variable, (earlier.empty() ? word : earlier + separator + word).c_str(), 1);
}

/// The loader splits LD_PRELOAD at spaces, with no way to quote one, but not LD_LIBRARY_PATH.
bool needs_search_path() { return preload_library().string().find(' ') != std::string::npos; }

bool is_open_mpi_launcher(const std::string& word) {
    const std::string name = fs::path(word).filename();
    if (!name.starts_with("mpiexec") && !name.starts_with("mpirun") && name != "orterun") return false;
    std::error_code absent;
    const fs::path program = fs::canonical(find_program(word), absent);
    return program.filename() == "orterun" ||
           (program.filename() == "mpirun" && fs::exists(program.parent_path() / "ompi_info"));
}

std::vector<std::string> tracer_variables() {
    std::vector<std::string> variables{"LD_PRELOAD", "ASAN_OPTIONS", starter_variable};
    if (needs_search_path()) variables.emplace_back("LD_LIBRARY_PATH");
    for (const Setting& setting : all_settings()) {
        if (std::getenv(setting.variable().c_str()) != nullptr) variables.push_back(setting.variable());
    }
    return variables;
}

/// `text` as one word of Open MPI's launch agent, if it can be one. Over ssh a shell reads the agent, once as it is and
/// once in double quotes. Slurm and PBS split it at spaces and know no quoting.
std::optional<std::string> word_of_agent(const std::string& text) {
    const bool may_have_no_shell = std::getenv("SLURM_JOBID") != nullptr || std::getenv("PBS_JOBID") != nullptr;
    std::string word;
    for (const char letter : text) {
        if (std::string_view("\"$\\`\n!").find(letter) != std::string::npos) return std::nullopt;
        const bool is_special = std::string_view(" \t#&'()*;<>?[]{|}~").find(letter) != std::string::npos;
        if (is_special && may_have_no_shell) return std::nullopt;
        if (is_special) word += '\\';
        word += letter;
    }
    return word;
}

/// For a launcher that a script may hide. A list of variables would clash with the script's own -x, so the variables go
/// into the command that starts Open MPI 4's daemon on each node, whose ranks inherit them.
void forward_through_launch_agent(const std::vector<std::string>& variables) {
    if (find_program("orted").empty()) return;
    std::string agent = "env";
    for (const std::string& variable : variables) {
        const std::optional<std::string> value = word_of_agent(environment_value(variable.c_str()));
        if (!value) return;
        agent += fmt::format(" {}={}", variable, *value);
    }
    setenv("OMPI_MCA_orte_launch_agent", (agent + " orted").c_str(), /*overwrite=*/0);
}

}  // namespace

void preload_tracer() {
    const fs::path library = preload_library();
    if (!fs::exists(library)) throw Error("{} is missing. Install Commtrail with 'make install'.", library.string());
    if (library.string().find(':') != std::string::npos)
        throw Error("{} cannot be preloaded from a path with a colon", library.string());
    if (needs_search_path()) append_to("LD_LIBRARY_PATH", library.parent_path(), ':');
    // Last, since a sanitizer's runtime has to come before any library that replaces malloc.
    append_to("LD_PRELOAD", needs_search_path() ? library.filename() : library, ':');
    // The tracer replaces none of that, but a program that links AddressSanitizer would refuse to start behind it.
    append_to("ASAN_OPTIONS", "verify_asan_link_order=0", ':');
    // Up to GCC 13, its leak check crashes on some thread-local blocks of libraries that are opened late, as ours are.
    append_to("ASAN_OPTIONS", "intercept_tls_get_addr=0", ':');
}

// Hydra and Slurm pass the whole environment on. Open MPI passes only what it is told to, by -x or by a list in a
// variable, and refuses to be told both ways.
std::vector<std::string> forwarding_environment(std::vector<std::string> command) {
    const std::vector<std::string> variables = tracer_variables();
    const std::string as_list = fmt::format("{}", fmt::join(variables, ";"));
    const auto launcher = std::find_if(command.begin(), command.end(), is_open_mpi_launcher);
    const auto list = std::find(launcher, command.end(), "mca_base_env_list");
    if (list != command.end() && list + 1 != command.end()) {
        list[1] += ";" + as_list;
    } else if (!environment_value("OMPI_MCA_mca_base_env_list").empty()) {
        append_to("OMPI_MCA_mca_base_env_list", as_list, ';');
    } else if (launcher == command.end()) {
        forward_through_launch_agent(variables);
    } else {
        std::vector<std::string> told;
        for (auto word = command.begin(); word != command.end(); ++word) {
            told.push_back(*word);
            if (word != launcher && (word < launcher || *word != ":")) continue;
            for (const std::string& variable : variables) told.insert(told.end(), {"-x", variable});
        }
        return told;
    }
    return command;
}

}  // namespace commtrail::cli
