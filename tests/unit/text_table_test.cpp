#include "output/base/text_table.hpp"

#include <gtest/gtest.h>

namespace commtrail {
namespace {

TEST(TextTable, AlignsByCharactersAndEndsNoLineWithSpaces) {
    EXPECT_EQ(text_table({{"name", "n", "note"}, {"\u00e9", "100", ""}}, "<><"),
              "  name    n  note\n  \u00e9     100\n");
}

}  // namespace
}  // namespace commtrail
