#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rdmasim::analysis {

// An error CQE as a driver has logged it.
struct DumpedCqe {
  std::string_view driver;
  std::uint8_t syndrome = 0;
  std::uint8_t vendor_code = 0;
  std::vector<std::pair<std::string_view, std::string>> fields;  // names and values
};

// Finds error CQEs in the lines of a log, whether they are dumped as words or as bytes.
class CqeDumpReader {
 public:
  // Returns the CQEs that end in this line.
  std::vector<DumpedCqe> read(std::string_view line);

 private:
  void take_run(std::vector<DumpedCqe>& found);

  std::vector<std::uint8_t> run_;   // of neighbouring hex numbers
  std::vector<std::uint8_t> rows_;  // the runs of neighbouring lines
  bool has_rows_in_line_ = false;
};

}  // namespace rdmasim::analysis
