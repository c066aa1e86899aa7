#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rdmasim::analysis {

struct Chart {
  enum class Kind : std::uint8_t { kMarkedLines, kLines, kBars };

  struct Axis {
    std::string label;  // with its unit
    bool is_logarithmic = false;
    bool is_size = false;  // its ticks are round numbers of bytes
    // Unless it is a size, an axis with named values has its ticks at those. Bars stand at 0, 1 and so on.
    std::map<double, std::string> names;
  };

  struct Point {
    double x = 0;
    double y = 0;                 // NaN leaves a gap in the line
    std::optional<double> error;  // either way
  };

  struct Line {
    std::string name;
    // Lines of one hue share a colour and a marker, and those of one variant share their dashes.
    std::size_t hue = 0;
    std::size_t variant = 0;
    std::vector<Point> points;
  };

  std::string title;
  Kind kind = Kind::kLines;
  Axis x;
  Axis y;
  std::vector<Line> lines;
  std::vector<double> limits;  // levels of y that get a dashed line
  std::string note;            // what a reader must know of how it was measured

  // Converts that coordinate from nanoseconds to a suitable unit, and adds the unit to the label.
  void choose_time_unit(double Point::*coordinate);
  // Makes the axis logarithmic if its values are all above 0 and span that factor.
  void use_logarithm_beyond(double Point::*coordinate, double factor);
  // The least and the greatest value of that coordinate. Both are 0 if there are no points.
  std::pair<double, double> extent_of(double Point::*coordinate) const;
};

// Divides the lines among as many charts as it takes for each line to have a look of its own.
std::vector<Chart> split_if_crowded(Chart chart);

}  // namespace rdmasim::analysis
