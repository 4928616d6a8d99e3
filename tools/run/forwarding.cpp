#include "tools/run/forwarding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "output/base/host.hpp"
#include "tools/run/launching.hpp"

namespace commtrail::cli {
namespace fs = std::filesystem;
namespace {

using Words = std::vector<std::string>;

/// Slurm's choice of variables, with `variables` added. A list without ALL passes on only what it names.
std::string slurm_export_with(const std::string& choice, const Words& variables) {
    const auto is = [&](const char* keyword) { return strcasecmp(choice.c_str(), keyword) == 0; };
    if (is("ALL") || strncasecmp(choice.c_str(), "ALL,", 4) == 0) return choice;
    return fmt::format("{}{}", is("NONE") || is("NIL") ? "" : choice + ",", fmt::join(variables, ","));
}

/// The steps of a batch job inherit its --export through a variable.
void forward_through_srun(const Words& variables, Words& command) {
    for (const char* name : {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"}) {
        if (const std::string choice = environment_value(name); !choice.empty())
            setenv(name, slurm_export_with(choice, variables).c_str(), 1);
    }
    const auto is_srun = [](const std::string& word) { return fs::path(word).filename() == "srun"; };
    auto word = std::find_if(command.begin(), command.end(), is_srun);
    if (word == command.end()) return;
    // An option of the program is not srun's to change.
    const auto is_program = [](const std::string& name) {
        return !find_program(name, environment_value("PATH") + ":.").empty();
    };
    for (++word; word != command.end() && (word->starts_with('-') || !is_program(*word)); ++word) {
        constexpr std::string_view option = "--export=";
        if (word->starts_with(option)) {
            *word = fmt::format("{}{}", option, slurm_export_with(word->substr(option.size()), variables));
        } else if (word[-1] == "--export") {
            *word = slurm_export_with(*word, variables);
        }
    }
}

fs::path real_program(const std::string& word) {
    std::error_code absent;
    return fs::canonical(find_program(word), absent);
}

/// Open MPI 4's launcher is orterun. That of Open MPI 5 is a program mpirun, which starts prterun.
bool is_open_mpi_launcher(const std::string& word) {
    if (!has_name_of_launcher(word)) return false;
    const fs::path program = real_program(word);
    const std::string name = program.filename();
    return name == "orterun" || name == "prte" || name == "prterun" || name == "prun" || name.ends_with(".openmpi") ||
           (name == "mpirun" && fs::exists(program.parent_path() / "ompi_info"));
}

/// Open MPI's mca_base_env_list.
struct VariableList {
    std::string names;
    std::string delimiter = ";";

    std::string with(const Words& variables) const {
        return fmt::format("{}{}{}", names, delimiter, fmt::join(variables, delimiter));
    }
};

/// The word after the first of `options`, if the command has one.
std::string* value_after(std::initializer_list<std::string_view> options, Words& command) {
    const auto option = std::find_first_of(command.begin(), command.end(), options.begin(), options.end());
    return option != command.end() && option + 1 != command.end() ? &option[1] : nullptr;
}

/// The list as the environment has it, or else the configuration files of Open MPI 4. Only Open MPI knows where those
/// are. Without its components, it answers in a few milliseconds.
VariableList configured_list(const fs::path& launcher, Words& command) {
    VariableList list{environment_value("OMPI_MCA_mca_base_env_list")};
    if (const char* delimiter = std::getenv("OMPI_MCA_mca_base_env_list_delimiter")) list.delimiter = delimiter;
    if (launcher.filename() != "orterun") return list;
    Words query{"env", "OMPI_MCA_mca_base_component_path=/dev/null"};
    if (const std::string* file = value_after({"-tune", "--tune"}, command))
        query.push_back("OMPI_MCA_mca_base_envar_file_prefix=" + *file);
    if (const std::string* file = value_after({"-am", "--am"}, command))
        query.push_back("OMPI_MCA_mca_base_param_file_prefix=" + *file);
    query.insert(query.end(),
                 {launcher.parent_path() / "ompi_info", "--parsable", "--level", "9", "--param", "mca", "base"});
    std::istringstream answer(output_of(query));
    for (std::string line; std::getline(answer, line);) {
        const auto read = [&](std::string_view parameter, std::string& value) {
            const std::string start = fmt::format("mca:mca:base:param:{}:value:", parameter);
            if (!line.starts_with(start)) return;
            value = line.substr(start.size());
            // A value with a colon is printed in quotes.
            if (value.find(':') != std::string::npos) value = value.substr(1, value.size() - 2);
        };
        read("mca_base_env_list", list.names);
        read("mca_base_env_list_delimiter", list.delimiter);
    }
    return list;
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
/// into the command that starts Open MPI's daemon on each node, whose ranks inherit them.
void forward_through_launch_agent(const Words& variables) {
    std::string agent = "env";
    for (const std::string& variable : variables) {
        const std::optional<std::string> value = word_of_agent(environment_value(variable.c_str()));
        if (!value) return;
        agent += fmt::format(" {}={}", variable, *value);
    }
    for (const auto& [daemon, setting] :
         {std::pair("orted", "OMPI_MCA_orte_launch_agent"), std::pair("prted", "PRTE_MCA_prte_launch_agent")}) {
        if (!find_program(daemon).empty())
            setenv(setting, fmt::format("{} {}", agent, daemon).c_str(), /*overwrite=*/0);
    }
}

/// Open MPI passes on only what it is told to, by -x or by a list, and version 4 refuses to be told both ways.
void forward_through_open_mpi(const Words& variables, Words& command) {
    const auto launcher = std::find_if(command.begin(), command.end(), is_open_mpi_launcher);
    const bool is_seen = launcher != command.end();
    const fs::path program = is_seen ? real_program(*launcher) : fs::path();
    // Started by its own name, prterun ignores Open MPI's list.
    if (!program.filename().string().starts_with("pr")) {
        VariableList list = configured_list(program, command);
        if (std::string* given = is_seen ? value_after({"mca_base_env_list"}, command) : nullptr) {
            list.names = *given;
            *given = list.with(variables);
            return;
        }
        if (!list.names.empty()) {
            setenv("OMPI_MCA_mca_base_env_list", list.with(variables).c_str(), 1);
            return;
        }
    }
    if (!is_seen) return forward_through_launch_agent(variables);
    Words told;
    for (auto word = command.begin(); word != command.end(); ++word) {
        told.push_back(*word);
        if (word != launcher && (word < launcher || *word != ":")) continue;
        for (const std::string& variable : variables) told.insert(told.end(), {"-x", variable});
    }
    command = std::move(told);
}

}  // namespace

Words forwarding(const Words& variables, Words command) {
    forward_through_srun(variables, command);
    forward_through_open_mpi(variables, command);
    return command;
}

}  // namespace commtrail::cli
