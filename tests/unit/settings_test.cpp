#include "output/folder/settings.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "output/base/error.hpp"
#include "output/model/tag_names.hpp"

namespace commtrail {
namespace {

RC_GTEST_PROP(TagNames, AFileAsPeopleSaveItReadsLikeACleanOne, (bool name_first)) {
    const std::string end = *rc::gen::element<std::string>("\n", "\r\n", "\r", " \n\n");
    const std::string gap = *rc::gen::element<std::string>(" ", "\t", ",", "; ", " = ", "\",\"");
    std::string text =
        *rc::gen::element<std::string>("", "\xef\xbb\xbf", "Our tags" + end, "# 5 old" + end, "tag,name" + end);
    const std::map<Tag, std::string> names{{Tag{0}, "Halo left"}, {Tag{71}, "<b>x2"}};
    for (const auto& [tag, name] : names) {
        const std::string number = std::to_string(raw(tag));
        text.append(name_first ? name : number).append(gap).append(name_first ? number : name).append(end);
    }
    RC_ASSERT(parse_tag_names(text, "tags") == names);
}

TEST(TagNames, FurtherColumnsAreLeftOut) {
    const std::map<Tag, std::string> names{{Tag{1}, "a b"}, {Tag{2}, "c, d"}};
    EXPECT_EQ(parse_tag_names("1,a b,checked\n2,\"c, d\",no", "tags"), names);
}

TEST(TagNames, AFaultNamesItsLine) {
    for (const char* text : {"1 a\r\n\r\nnonsense", "1 a\n\n1 b", "1 a\n\n-4 b", "1 a\n\n\"1,200\",b"}) {
        try {
            parse_tag_names(text, "tags");
            ADD_FAILURE() << text;
        } catch (const Error& error) {
            EXPECT_TRUE(std::string(error.what()).starts_with("tags:3: ")) << error.what();
        }
    }
}

TEST(Settings, Sizes) {
    EXPECT_EQ(parse_size("12"), 12U);
    EXPECT_EQ(parse_size("1.5 GiB"), 3U << 29);
    EXPECT_EQ(parse_size("200mb"), 200U << 20);
    for (const char* text : {"", "M", "-1", "3X", "1,5G", "nan", "1e30T"})
        EXPECT_THROW(parse_size(text), Error) << text;
}

}  // namespace
}  // namespace commtrail
