#include "tools/report/csv.hpp"

#include <unistd.h>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/folder/folder.hpp"
#include "tools/report/render.hpp"

namespace commtrail::report {
namespace {

std::string field_of(const Cell& cell) {
    const auto* text = std::get_if<std::string>(&cell);
    if (text == nullptr) return cell == Cell() ? "" : json_of(cell);
    // A spreadsheet takes text with one of these starts for a formula, even in quotes.
    const size_t start = text->find_first_not_of(' ');
    const bool is_like_formula =
        start != std::string::npos && std::string_view("=+-@").find((*text)[start]) != std::string_view::npos;
    std::string field = is_like_formula ? "\"'" : "\"";
    for (const char character : printable(*text)) field.append(character == '"' ? 2 : 1, character);
    return field + '"';
}

}  // namespace

void prepare_csv_folder(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (!error && access(folder.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
    if (error) throw Error("cannot write into {}: {}", folder.string(), error.message());
}

void write_csv(const std::filesystem::path& folder, std::span<const Sheet> sheets) {
    for (const Sheet& sheet : sheets) {
        const std::filesystem::path path = folder / (sheet.key + ".csv");
        require_replaceable(path, "--csv");
        Output out(path, "w");
        const auto write_line = [&](auto&& field) {
            for (const Column& column : sheet.columns)
                out << (&column == sheet.columns.data() ? "" : ",") << field(column);
            out << "\r\n";
        };
        write_line([](const Column& column) { return column.key; });
        for (size_t row = 0; row < sheet.rows; ++row)
            write_line([&](const Column& column) { return field_of(column.cell(row)); });
        out.flush();
    }
}

}  // namespace commtrail::report
