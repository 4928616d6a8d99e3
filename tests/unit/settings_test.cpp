#include "output/folder/settings.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/base/terminal.hpp"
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

TEST(TagNames, TitlesAndHeadersAreSkipped) {
    const std::map<Tag, std::string> names{{Tag{7}, "a"}, {Tag{8}, "b"}};
    for (const char* text : {"Tags of run 7\n7 a\n8 b", "3D solver\n7 a\n8 b", "2027-01-02 export\n7 a\n8 b",
                             "Report 2027\n\nTag;Name\n7;a\n8;b", "Run 7\nname,tag\na,7\nb,8", "a,7\n8 b"})
        EXPECT_EQ(parse_tag_names(text, "tags"), names) << text;
}

TEST(TagNames, AFaultNamesItsLineAndCause) {
    for (const auto& [text, message] : std::map<std::string, std::string>{
             {"1 a\r\n\r\nnonsense", "tags:3: 'nonsense' has no tag"},
             {"1 a\n\n1 b", "tags:3: '1 b' names tag 1, which is already 'a'"},
             {"1 a\n\n-4 b", "tags:3: '-4 b' has a tag that is not from 0 to"},
             {"1 a\n\n\"1,200\",b", "tags:3: '1,200\",b' starts with two numbers"},
             {"7\n1 a", "tags:1: '7' has a tag but no name"},
             {"O Halo\n1 a", "tags:1: 'O Halo' has the tag 'O', which is not a whole number"},
             {"O Halo 2\n1 a", "tags:1: 'O Halo 2' has the tag 'O'"},
             {"Ours\n1O,Halo", "tags:2: '1O,Halo' has the tag '1O'"},
             {"tag,name\nn/a,Halo\n1,a", "tags:2: 'n/a,Halo' has no tag"},
             {"\nHalo", "tags:2: 'Halo' has no tag"},
             {"7Halo\n1 a", "tags:1: '7Halo' has the tag '7Halo'"},
             {"Halo,l\na,2", "tags:1: 'Halo,l' has the tag 'l'"}}) {
        try {
            parse_tag_names(text, "tags");
            ADD_FAILURE() << text;
        } catch (const Error& error) {
            EXPECT_TRUE(std::string(error.what()).starts_with(message)) << error.what();
        }
    }
}

TEST(Printable, KeepsTextAndEscapesControlsAndInvalidBytes) {
    EXPECT_EQ(printable("Größe \\ 速 😀"), "Größe \\ 速 😀");
    EXPECT_EQ(printable("\x1b\x7f\xc2\x9b|\xc2\xa0"), "\\x1b\\x7f\\xc2\\x9b|\xc2\xa0");
    // A lone byte, an overlong form, a surrogate, a code beyond Unicode, and a character that is cut short.
    EXPECT_EQ(printable("\x9b|\xc0\xaf|\xed\xa0\x80|\xf4\x90\x80\x80|\xe9\x80"),
              R"(\x9b|\xc0\xaf|\xed\xa0\x80|\xf4\x90\x80\x80|\xe9\x80)");
    EXPECT_EQ(printable_lines("a\r\n\n\xff"), "a\\x0d\n\n\\xff");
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
