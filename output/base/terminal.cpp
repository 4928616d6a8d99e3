#include "output/base/terminal.hpp"

#include "output/base/labels.hpp"

namespace commtrail {

std::string printable_lines(std::string_view text) {
    std::string result;
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
        result += printable(text.substr(0, end)) + '\n';
    return result + printable(text);
}

}  // namespace commtrail
