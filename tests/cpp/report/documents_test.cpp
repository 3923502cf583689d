#include <gtest/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "report/excerpt.h"
#include "report/picture.h"
#include "report/render.h"
#include "report/samples.h"

namespace onnxwhy {
namespace {

using nlohmann::json;
using samples::kInfinity;
using samples::kNaN;

const std::string kMarkup = "</script><!--<b a='\"&amp;]]>{data}\x1b[2J\x7f\xef\xbf\xbf";

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

json data_of(const std::string& page) {
  const size_t start = page.find('>', page.find("<script id=\"data\"")) + 1;
  return json::parse(page.substr(start, page.find("</script>", start) - start));
}

TEST(Json, StillHoldsEverythingOfTheStoredFormat) {
  const Bytes stored = map_file(ONNXWHY_SOURCE_DIR "/tests/data/report_format_1.json");
  for (const json& change :
       json::diff(json::parse(stored.text()), json::parse(render_json(samples::everything())))) {
    EXPECT_EQ(change["op"].get<std::string>(), "add") << change.dump();
  }
}

TEST(Json, IsAsciiAndKeepsTheUsersText) {
  const std::string text = render_json(samples::filled_with(kMarkup + "\xff"));
  EXPECT_TRUE(std::all_of(text.begin(), text.end(),
                          [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  EXPECT_EQ(json::parse(text)["findings"][0]["nodes"][0].get<std::string>(), kMarkup + "\uFFFD");
}

TEST(NodeData, HasANumberAndAColourForEachMeasuredNode) {
  const json data = json::parse(render_node_data(samples::everything()));
  EXPECT_EQ(data["results"].size(), 2U);
  EXPECT_EQ(data["results"]["/blocks.0/Where"]["value"].get<double>(), 3.3e5);
  EXPECT_EQ(data["thresholds"].front()["value"].get<double>(), 1);
  EXPECT_EQ(data["results"]["/Softmax"]["value"].get<double>(),
            data["thresholds"].back()["value"].get<double>());
}

TEST(Junit, ReportsWhatWasNotCheckedAsSkipped) {
  EXPECT_EQ(render_junit({.verdict = Verdict::inconclusive,
                          .summary = "no runtime",
                          .model = "a&b.onnx",
                          .unchecked = {{"the runtime", "it is \"missing\""}},
                          .environment = {{"cpu", "x86-64"}}}),
            R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="onnxwhy" tests="2" failures="0" errors="1">
  <testsuite name="a&amp;b.onnx" tests="2" failures="0" errors="1" skipped="1">
    <properties>
      <property name="cpu" value="x86-64"/>
    </properties>
    <testcase classname="a&amp;b.onnx" name="outputs agree">
      <error type="inconclusive" message="no runtime">inconclusive: no runtime

  unchecked: the runtime: it is &quot;missing&quot;
</error>
    </testcase>
    <testcase classname="a&amp;b.onnx" name="the runtime">
      <skipped message="it is &quot;missing&quot;"/>
    </testcase>
  </testsuite>
</testsuites>
)");
}

TEST(Junit, FailsExactlyWhereTheCommandDoes) {
  const auto failures = [](const Report& report) {
    return occurrences(render_junit(report), "<failure ");
  };
  EXPECT_EQ(failures(samples::matching()), 0U);
  EXPECT_EQ(failures({.verdict = Verdict::rounding}), 0U);
  EXPECT_EQ(failures({.verdict = Verdict::rounding, .beyond_tolerance = true}), 1U);
  EXPECT_EQ(failures(samples::everything()), 1U);
}

TEST(Markup, TheUsersTextAddsNone) {
  for (const auto render : {render_junit, render_html}) {
    const std::string harmless = render(samples::filled_with("x"));
    const std::string text = render(samples::filled_with(kMarkup));
    for (const char* part : {"<", "\x1b", "\x7f", "\xef\xbf\xbf"}) {
      EXPECT_EQ(occurrences(text, part), occurrences(harmless, part)) << part;
    }
  }
  const json data = data_of(render_html(samples::filled_with(kMarkup)));
  EXPECT_EQ(data["findings"][0]["lines"][0].get<std::string>(), kMarkup);
}

TEST(Html, StaysSmallWithManyLargeTensors) {
  Report report = samples::frozen_loop();
  const Tensor large = Tensor::filled(DType::f32, {8, 150, 150}, 1);
  for (int i = 0; i < 40; ++i) report.tensors.push_back({"other", "", "", large, large});
  report.tensors.push_back({"logits", "", "", large, Tensor::filled(DType::f32, {7}, 1)});
  report.tensors.push_back({"words", "", "", Tensor({1}, {"a"}), Tensor({1}, {"b"})});
  report.tensors.push_back({"empty", "", "", Tensor::filled(DType::f32, {0}, 0), Tensor()});
  const std::string page = render_html(report);
  EXPECT_LT(page.size(), 2'300'000U);
  const json data = data_of(page);
  EXPECT_EQ(data["tensor_count"].get<int>(), 41);
  EXPECT_EQ(data["tensors"][0]["name"].get<std::string>(), "logits");
}

TEST(Picture, KeepsTheWorstElementWithinAnyBudget) {
  std::mt19937 random(7);
  const std::vector<Shape> shapes{{},        {5000},         {3, 1, 700},      {1, 90, 40, 3},
                                  {2, 2, 2}, {200, 5, 9, 1}, {2, 3, 130, 101}, {900, 4}};
  for (const Shape& shape : shapes) {
    for (const int64_t budget : {1, 50, 4000}) {
      std::vector<double> values(count_of(shape), 1.125);
      const size_t planted = random() % values.size();
      values[planted] = -2;
      const Picture picture = picture_of(Tensor::filled(DType::f32, shape, 1),
                                         Tensor::of_reals(DType::f32, shape, values), budget);

      const Shape& index = picture.worst.index;
      const Shape strides = strides_of(shape);
      EXPECT_EQ(std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0}),
                planted);
      const auto cell_on = [&](const Picture::Axis& axis) {
        return axis.axis < 0 ? 0 : index[axis.axis] / axis.step;
      };
      const int64_t cell =
          (cell_on(picture.rows) * picture.columns.cells()) + cell_on(picture.columns);
      int64_t cells = 0;
      int shown = 0;
      for (const Picture::Slice& slice : picture.slices) {
        cells += std::ssize(slice.difference);
        shown += slice.largest == 3 && slice.difference[cell] == -3 && slice.actual[cell] == -2;
      }
      EXPECT_EQ(shown, 1) << to_string(shape);
      EXPECT_LE(cells, budget) << to_string(shape);
    }
  }
}

TEST(Picture, DrawsAChannelsLastImageByColour) {
  const Tensor image = Tensor::filled(DType::u8, {1, 8, 6, 3}, 0);
  const Picture picture = picture_of(image, image, 1000);
  EXPECT_EQ(picture.rows.axis, 1);
  EXPECT_EQ(picture.columns.axis, 2);
  ASSERT_EQ(picture.slices.size(), 3U);
  EXPECT_EQ(picture.slices[2].origin, (Shape{0, 0, 0, 2}));
}

TEST(Picture, CountsDifferencesByOctaveAndKeepsThoseBelowFloat) {
  const Picture picture = picture_of(
      Tensor::of_reals(DType::f64, {7}, {1, 1, 1, kNaN, kInfinity, 0, 1}),
      Tensor::of_reals(DType::f64, {7}, {1.5, 0.25, 1 + 0x1p-40, kNaN, kInfinity, kNaN, 1}), 100);
  EXPECT_EQ(picture.octaves, (std::map<int, int64_t>{{-40, 1}, {-1, 2}}));
  EXPECT_EQ(picture.equal, 3);
  EXPECT_EQ(picture.incomparable, 1);
  EXPECT_EQ(picture.worst.index, Shape{5});
  EXPECT_EQ(picture.slices[0].difference[2], 0x1p-40F);
  EXPECT_TRUE(std::isnan(picture.slices[0].difference[5]));
}

TEST(Excerpt, ComesFromTheFileOnlyWhileThatHasTheLine) {
  using Lines = std::vector<std::string>;
  ScratchFolder folder;
  const std::string file = folder.fresh(".py");
  write_file(file, "1\n2\n3\n4\n5\r\n\tsix\n7\n\n\n10");
  const Excerpt excerpt = excerpt_of({.file = file, .line = 6, .code = "six"});
  EXPECT_EQ(excerpt.first_line, 2);
  EXPECT_EQ(excerpt.lines, (Lines{"2", "3", "4", "5", "    six", "7"}));

  EXPECT_EQ(excerpt_of({.file = file, .line = 6, .code = "edited"}).lines, Lines{"edited"});
  EXPECT_EQ(excerpt_of({.file = file, .line = 11}).lines, Lines{});
  EXPECT_EQ(excerpt_of({.file = folder.fresh(".py"), .line = 2, .code = "x"}).lines, Lines{"x"});
  const std::string other = folder.fresh(".txt");
  write_file(other, "not code\n");
  EXPECT_EQ(excerpt_of({.file = other, .line = 1}).lines, Lines{});
}

}  // namespace
}  // namespace onnxwhy
