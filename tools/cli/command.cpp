#include "tools/cli/command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "output/base/spelling.hpp"
#include "output/base/terminal.hpp"

namespace commtrail::cli {
namespace {

struct Entry {
    std::string summary;
    Command* command;
};

std::map<std::string, Entry>& commands() {
    static std::map<std::string, Entry> by_name;
    return by_name;
}

void declare(CLI::App& app, const Option& option) {
    const bool is_positional = !option.names.starts_with('-');
    const auto add = [&]<typename Value>(Value* target) {
        if constexpr (std::is_same_v<Value, bool>) {
            return app.add_flag(option.names, *target, option.help);
        } else {
            return app.add_option(is_positional ? option.value : option.names, *target, option.help)
                ->type_name(is_positional ? "" : option.value);
        }
    };
    CLI::Option* added = std::visit(add, option.target);
    added->required(option.required);
    // A repeated option takes one word each time, and so leaves the positional ones alone.
    if (!is_positional) added->allow_extra_args(false);
}

CLI::App& declare(CLI::App& app, const std::string& name, const Entry& entry) {
    CLI::App& command = *app.add_subcommand(name, entry.summary)->group("Commands")->footer("");
    for (const Option& option : entry.command->options()) declare(command, option);
    return command;
}

/// What the user may have meant by a word that `app` does not know.
std::string hint_for(const CLI::App& app, const std::string& word) {
    std::vector<std::string> known;
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    const bool expects_a_command = !known.empty();
    for (const CLI::Option* option : app.get_options()) {
        for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    const std::string hint = did_you_mean(word.substr(0, word.find('=')), known);
    const bool is_meant_to_run = expects_a_command
                                     ? word.find('/') != std::string::npos || word.starts_with("mpi") || word == "srun"
                                     : app.get_name() == "run" && (word == "-n" || word == "-np");
    return is_meant_to_run ? fmt::format("; to trace a job: {}", example_of_run) : hint;
}

[[noreturn]] void reject(const CLI::App& app, const std::string& word) {
    throw CLI::ValidationError(fmt::format("unexpected argument {}{}", word, hint_for(app, word)));
}

/// CLI11 would read `-html` as `-h`, and `-output` as `-o utput`.
void reject_single_dashes(const CLI::App& command, const std::vector<std::string>& words) {
    for (const std::string& word : words) {
        if (word == "--") return;
        if (word.size() > 2 && word[0] == '-' && command.get_option_no_throw("-" + word) != nullptr)
            reject(command, word);
    }
}

/// CLI11 would read `[a,b]` as a list and `--` as its own, so it never sees another program's words.
std::vector<std::string> split_off_rest(const CLI::App& command, std::vector<std::string>& words) {
    auto own = words.begin() + 1;
    for (; own != words.end() && own->starts_with('-') && *own != "--"; ++own) {
        const CLI::Option* option = command.get_option_no_throw(*own);
        if (option != nullptr && option->get_items_expected_max() > 0 && own + 1 != words.end()) ++own;
    }
    std::vector<std::string> rest(own != words.end() && *own == "--" ? own + 1 : own, words.end());
    words.erase(own, words.end());
    return rest;
}

/// A mistyped word comes first, since it may be the cause of what is missing.
void reject_strays_and_gaps(const CLI::App& app) {
    for (const std::string& word : app.remaining()) {
        if (word != "--") reject(app, word);
    }
    for (const CLI::Option* option : app.get_options()) {
        if (option->get_required() && option->count() == 0)
            throw CLI::ValidationError(
                fmt::format("{} is missing. {}.", option->get_name(), option->get_description()));
    }
}

Command& parse(CLI::App& app, std::vector<std::string> words) {
    if (!words.empty() && words.front() == "help") {
        words.erase(words.begin());
        words.insert(words.begin() + (words.empty() ? 0 : 1), "--help");
    }
    for (const auto& [name, entry] : commands()) {
        CLI::App& command = declare(app, name, entry);
        if (words.empty() || words.front() != name) continue;
        if (std::vector<std::string>* rest = entry.command->rest()) {
            command.footer(fmt::format("The command to run follows the options: {}", example_of_run));
            *rest = split_off_rest(command, words);
        }
        reject_single_dashes(command, words);
    }
    try {
        app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    } catch (const CLI::RequiredError&) {
        reject_strays_and_gaps(app);
        reject_strays_and_gaps(*app.get_subcommands().at(0));
        throw;
    }
    reject_strays_and_gaps(app);
    if (app.get_subcommands().empty())
        throw CLI::ValidationError(fmt::format("a command is needed, as in: {}", example_of_run));
    reject_strays_and_gaps(*app.get_subcommands().front());
    return *commands().at(app.get_subcommands().front()->get_name()).command;
}

}  // namespace

Registration::Registration(std::string name, std::string summary, Command& command) {
    commands().emplace(std::move(name), Entry{std::move(summary), &command});
}

int run_command_line(int argc, char** argv, bool quiet, const std::function<std::string()>& version) {
    CLI::App app("Trace, analyse and replay MPI programs.", "commtrail");
    app.allow_extras()->require_subcommand(0, 1);
    app.footer(
        fmt::format("To begin: {}, and then: commtrail report t\n'commtrail COMMAND --help' lists a command's options.",
                    example_of_run));
    app.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app.get_formatter()->label("Positionals", "Arguments");
    app.get_formatter()->label("REQUIRED", "");
    if (version) app.set_version_flag("--version", version, "Print the version, and the MPIs that have a back end");
    try {
        const int status = parse(app, {argv + 1, argv + argc}).run();
        if (std::fflush(stdout) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot write the output");
        return status;
    } catch (const CLI::Success& help) {
        return quiet ? exit_success : app.exit(help);
    } catch (const CLI::ParseError& error) {
        const std::string command = argc > 1 && commands().contains(argv[1]) ? fmt::format(" {}", argv[1]) : "";
        if (!quiet) print_message(stderr, "commtrail: {}\nSee 'commtrail{} --help'.\n", error.what(), command);
    } catch (const std::exception& error) {
        print_message(stderr, "commtrail: {}\n", error.what());
    }
    return exit_bad_input;
}

}  // namespace commtrail::cli
