#include <array>

#include "support/error.h"
#include "support/text.h"
#include "tensor/patterns/value_pair.h"

namespace onnxwhy {
namespace {

using Kind = Pattern::Kind;

/// Differing elements beyond one a parameter. With fewer, a line through them proves nothing.
constexpr int64_t kSpareElements = 2;
/// The line must follow the variation of the actual values to this share, or any values that lie
/// within the tolerance of zero would pass as scaled.
constexpr double kShareOfVariation = 0.02;
/// Roundings of the result that applying the map may have cost: a product, a sum, and the fit.
constexpr double kRoundings = 4;
constexpr size_t kMostListed = 4;

struct Line {
  double scale = 1;
  double offset = 0;
};

/// The elements at one index of an axis: `runs` runs of `run` neighbours, `period` apart.
struct Slice {
  int64_t start;
  int64_t run;
  int64_t period;
  int64_t runs;
};

struct Point {
  double x;
  double y;
};

/// Nothing if a NaN or an infinity is on one side only.
std::optional<std::vector<Point>> points_of(const ValuePair& pair, const Slice& slice) {
  std::vector<Point> points;
  points.reserve(slice.run * slice.runs);
  for (int64_t i = 0; i < slice.runs; ++i) {
    for (int64_t j = 0; j < slice.run; ++j) {
      const int64_t at = slice.start + i * slice.period + j;
      if (std::isinf(gap_between(pair.expected[at], pair.actual[at]))) return std::nullopt;
      if (std::isfinite(pair.expected[at])) points.push_back({pair.expected[at], pair.actual[at]});
    }
  }
  return points;
}

Line least_squares(const std::vector<Point>& points, Kind kind) {
  Point centre{0, 0};
  if (kind != Kind::scaled) {
    for (const auto [x, y] : points) centre = {centre.x + x, centre.y + y};
    const auto count = static_cast<double>(points.size());
    centre = {centre.x / count, centre.y / count};
  }
  double products = 0;
  double squares = 0;
  for (const auto [x, y] : points) {
    products += (x - centre.x) * (y - centre.y);
    squares += (x - centre.x) * (x - centre.x);
  }
  const double scale = kind == Kind::offset ? 1 : products / squares;
  return {scale, centre.y - scale * centre.x};
}

/// The line of this kind that maps the points, if one does and that is no accident.
std::optional<Line> fit_line(const ValuePair& pair, const std::vector<Point>& points, Kind kind) {
  const auto differing = std::count_if(points.begin(), points.end(), [&](Point point) {
    return std::abs(point.y - point.x) > pair.limit();
  });
  if (differing == 0) return Line{};
  if (differing < (kind == Kind::affine ? 2 : 1) + kSpareElements) return std::nullopt;

  const Line line = least_squares(points, kind);
  double low = INFINITY;
  double high = -INFINITY;
  double residual = 0;
  for (const auto [x, y] : points) {
    low = std::min(low, y);
    high = std::max(high, y);
    residual = std::max(residual, gap_between(line.scale * x + line.offset, y));
  }
  const double allowed = pair.tolerance * std::max(1.0, std::abs(line.scale)) +
                         kRoundings * std::max(pair.roundoff, unit_roundoff(DType::f64)) *
                             std::max({high, -low, std::abs(line.offset)});
  const double resolution = kShareOfVariation * (high - low);
  if (!(high > low) || residual > std::min({allowed, pair.explained, resolution})) {
    return std::nullopt;
  }
  // Some line passes through any two values.
  const bool third_value = std::any_of(points.begin(), points.end(), [&](Point point) {
    return point.y > low + 2 * residual && point.y < high - 2 * residual;
  });
  return kind != Kind::affine || third_value ? std::optional(line) : std::nullopt;
}

std::string listed(const std::vector<Line>& lines, double Line::* field) {
  std::vector<std::string> items;
  for (const Line& line : std::span(lines).first(std::min(lines.size(), kMostListed))) {
    items.push_back(fmt::format("{:.6g}", line.*field));
  }
  if (lines.size() > kMostListed) items.emplace_back("...");
  return lines.size() == 1 ? items.front() : "(" + join(items, ", ") + ")";
}

std::string describe_lines(const std::vector<Line>& lines, Kind kind) {
  const std::string scaled = "scaled by " + listed(lines, &Line::scale);
  const std::string offset = "offset by " + listed(lines, &Line::offset);
  if (kind == Kind::affine) return scaled + ", then " + offset;
  return kind == Kind::scaled ? scaled : offset;
}

/// One line for each of `count` slices, which hold runs of `run` elements.
std::optional<Pattern> fit_slices(const ValuePair& pair, int64_t count, int64_t run, Kind kind) {
  std::vector<Line> lines;
  for (int64_t index = 0; index < count; ++index) {
    const auto points =
        points_of(pair, {index * run, run, count * run, pair.size() / (count * run)});
    const auto line = points ? fit_line(pair, *points, kind) : std::nullopt;
    if (!line) return std::nullopt;
    lines.push_back(*line);
  }
  return Pattern{kind, describe_lines(lines, kind)};
}

}  // namespace

std::optional<Pattern> find_linear_map(const ValuePair& pair) {
  constexpr std::array kKinds{Kind::scaled, Kind::offset, Kind::affine};
  for (const Kind kind : kKinds) {
    if (auto pattern = fit_slices(pair, 1, pair.size(), kind)) return pattern;
  }
  const Shape strides = strides_of(pair.shape);
  for (const Kind kind : kKinds) {
    for (size_t axis = 0; axis < pair.shape.size(); ++axis) {
      if (pair.shape[axis] < 2) continue;
      if (auto pattern = fit_slices(pair, pair.shape[axis], strides[axis], kind)) {
        pattern->description += fmt::format(" along axis {}", axis);
        return pattern;
      }
    }
  }
  return std::nullopt;
}

}  // namespace onnxwhy
