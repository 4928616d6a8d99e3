#include "output/model/function_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <vector>

namespace commtrail {
namespace {

constexpr size_t absent = std::string_view::npos;
constexpr std::string_view operator_word = "operator";

bool is_of_identifier(char c) {
    const auto byte = static_cast<unsigned char>(c);
    return std::isalnum(byte) != 0 || byte == '_' || byte > 0x7f;
}

bool starts_with_word(std::string_view text, std::string_view word) {
    return text.starts_with(word) && (text.size() == word.size() || !is_of_identifier(text[word.size()]));
}

/// The length of the identifier that `text` starts with, or of an operator's name with its symbol. Else 1.
size_t token_length(std::string_view text) {
    // Only those symbols are listed that could be taken for brackets, each before those that it starts with.
    constexpr std::array<std::string_view, 15> symbols{"()", "[]", "<=>", "<<=", ">>=", "->*",    "<<",       ">>",
                                                       "<=", ">=", "->",  "<",   ">",   " new[]", " delete[]"};
    if (starts_with_word(text, operator_word)) {
        for (const std::string_view symbol : symbols) {
            if (text.substr(operator_word.size()).starts_with(symbol)) return operator_word.size() + symbol.size();
        }
    }
    return std::max<size_t>(static_cast<size_t>(std::ranges::find_if_not(text, is_of_identifier) - text.begin()), 1);
}

/// Removes the bracket that `text` starts with, and all up to its partner.
void skip_brackets(std::string_view& text) {
    std::string open;
    do {
        // Inside other brackets, `<` and `>` may be comparisons.
        const bool counts_angles = open.empty() || open.back() == '<';
        const char next = text.front();
        if (next == '(' || next == '[' || next == '{' || (next == '<' && counts_angles)) open += next;
        if (next == ')' || next == ']' || next == '}' || (next == '>' && counts_angles)) open.pop_back();
        text.remove_prefix(token_length(text));
    } while (!open.empty() && !text.empty());
}

/// The parts of a C++ name between its `::`, without its return type, its qualifiers and all that is in brackets.
std::vector<std::string> scopes_of(std::string_view text) {
    std::vector<std::string> scopes(1);
    while (!text.empty()) {
        // The type in `operator unsigned long` belongs to the name.
        const bool is_in_operator = starts_with_word(scopes.back(), operator_word);
        if (text.starts_with("::")) {
            text.remove_prefix(2);
            if (scopes.back().starts_with("operator ")) {
                scopes.back() = "operator ";
            } else if (!scopes.back().empty()) {
                scopes.emplace_back();
            }
        } else if (text.find_first_of("(<[{") == 0) {
            if (text.starts_with("{lambda")) scopes.back() = "$_";  // As Clang names a lambda.
            const bool are_parameters = text.front() == '(' && !scopes.back().empty() && scopes.back() != "decltype";
            skip_brackets(text);
            if (!are_parameters) continue;
            // Qualifiers follow, and then the name of something local to this function.
            if (text.find("::") == absent) break;
            text.remove_prefix(text.find("::") + 2);
            scopes.emplace_back();
        } else if (text.front() == ' ' && (!is_in_operator || text.starts_with(" <"))) {
            if (!is_in_operator) scopes.assign(1, {});  // That was the return type.
            text.remove_prefix(1);
        } else {
            scopes.back() += text.substr(0, token_length(text));
            text.remove_prefix(token_length(text));
        }
    }
    std::erase(scopes, "");
    return scopes;
}

std::string last_two(std::span<const std::string> scopes) {
    return scopes.size() == 1 ? scopes.back() : scopes[scopes.size() - 2] + "::" + scopes.back();
}

std::string short_cxx_name(std::string_view name) {
    const std::vector<std::string> scopes = scopes_of(name);
    if (scopes.empty()) return std::string(name);
    const auto lambda = std::ranges::find_if(scopes, [](const std::string& scope) { return scope.starts_with("$_"); });
    if (lambda == scopes.end()) return last_two(scopes);
    return lambda == scopes.begin() ? "lambda" : "lambda in " + last_two({scopes.begin(), lambda});
}

/// Without a symbol's version, and without what a compiler adds to the name of a copy or a part of a function.
std::string_view without_suffixes(std::string_view name) {
    for (const std::string_view suffix : {" [clone ", "@", ".isra.", ".constprop.", ".part.", ".cold.", ".lto_priv.",
                                          ".llvm.", "._omp_fn.", ".omp_outlined", ".localalias"}) {
        if (name.find(suffix) != 0) name = name.substr(0, name.find(suffix));
    }
    constexpr std::string_view cold = ".cold";
    return name.ends_with(cold) && name != cold ? name.substr(0, name.size() - cold.size()) : name;
}

}  // namespace

std::string short_function_name(std::string_view name) {
    const bool is_of_python = name.starts_with('<') || name.find(".<") != absent;
    if (is_of_python) return std::string(name);
    name = without_suffixes(name);
    if (name.find_first_of("(<:") != absent) return short_cxx_name(name);

    constexpr std::string_view module_mark = "_MOD_";
    const size_t mark = name.starts_with("__") ? name.find(module_mark, 2) : absent;
    if (mark == absent) return std::string(name);
    return std::string(name.substr(2, mark - 2)).append("::").append(name.substr(mark + module_mark.size()));
}

}  // namespace commtrail
