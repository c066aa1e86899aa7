#include <csignal>

#include "cli/allocator.h"
#include "cli/command_line.h"

int main(int argc, char** argv) {
  using namespace rdmasim::cli;
  prefer_huge_pages();
  // A closed pipe or a file size limit should fail the write, which is then reported, and not end the
  // process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    CommandLine line;
    add_scenario_commands(line);
    add_capture_commands(line);
    add_campaign_commands(line);
    add_catalogue_commands(line);
    return static_cast<int>(line.execute(argc, argv));
  } catch (const std::exception& error) {
    return static_cast<int>(report_error(error, false));
  }
}
