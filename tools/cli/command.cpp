#include "tools/cli/command.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "output/spelling.hpp"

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
    const auto add = [&]<typename Value>(Value* target) {
        if constexpr (std::is_same_v<Value, bool>) {
            return app.add_flag(option.names, *target, option.help);
        } else {
            return app.add_option(option.names, *target, option.help)->type_name(option.value);
        }
    };
    CLI::Option* added = std::visit(add, option.target);
    added->required(option.required);
    // A repeated option takes one word each time, and so leaves the positional ones alone.
    if (option.names.starts_with('-')) added->allow_extra_args(false);
}

[[noreturn]] void reject(const CLI::App& app, const std::string& word) {
    std::vector<std::string> known;
    for (const CLI::Option* option : app.get_options()) {
        for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    throw CLI::ValidationError(
        fmt::format("unexpected argument {}{}", word, did_you_mean(word.substr(0, word.find('=')), known)));
}

/// CLI11 would read `[a,b]` as a list and `--` as its own, so it never sees another program's words. Returns how many
/// it does see.
int split_off_rest(const CLI::App& command, int argc, char** argv, std::vector<std::string>& rest) {
    int own = 2;
    for (; own < argc && argv[own][0] == '-' && argv[own] != std::string_view("--"); ++own) {
        const CLI::Option* option = command.get_option_no_throw(argv[own]);
        if (option != nullptr && option->get_items_expected_max() > 0 && own + 1 < argc) ++own;
    }
    rest.assign(argv + own + (own < argc && argv[own] == std::string_view("--") ? 1 : 0), argv + argc);
    return own;
}

Command& parse(CLI::App& app, int argc, char** argv) {
    app.allow_extras();
    app.require_subcommand(0, 1);
    for (const auto& [name, entry] : commands()) {
        CLI::App* command = app.add_subcommand(name, entry.summary);
        for (const Option& option : entry.command->options()) declare(*command, option);
        if (std::vector<std::string>* rest = entry.command->rest()) {
            command->footer("Then the command to run, with its arguments.");
            if (argc > 1 && argv[1] == name) argc = split_off_rest(*command, argc, argv, *rest);
        }
    }
    app.parse(argc, argv);
    if (!app.remaining().empty()) reject(app, app.remaining().front());
    if (app.get_subcommands().empty()) throw CLI::ValidationError("a command is needed");
    const CLI::App& chosen = *app.get_subcommands().front();
    for (const std::string& word : chosen.remaining()) {
        if (word != "--") reject(chosen, word);
    }
    return *commands().at(chosen.get_name()).command;
}

}  // namespace

Registration::Registration(std::string name, std::string summary, Command& command) {
    commands().emplace(std::move(name), Entry{std::move(summary), &command});
}

int run_command_line(int argc, char** argv, bool quiet, const std::function<std::string()>& version) {
    CLI::App app("Trace, analyse and replay MPI programs.", "commtrail");
    if (version) app.set_version_flag("--version", version, "Print the version, and the MPIs that have a back end");
    try {
        const int status = parse(app, argc, argv).run();
        if (std::fflush(stdout) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot write the output");
        return status;
    } catch (const CLI::Success& help) {
        return quiet ? exit_success : app.exit(help);
    } catch (const CLI::ParseError& error) {
        const std::string command = app.get_subcommands().empty() ? "" : " " + app.get_subcommands()[0]->get_name();
        if (!quiet) fmt::print(stderr, "commtrail: {}\nSee 'commtrail{} --help'.\n", error.what(), command);
    } catch (const std::exception& error) {
        fmt::print(stderr, "commtrail: {}\n", error.what());
    }
    return exit_bad_input;
}

}  // namespace commtrail::cli
