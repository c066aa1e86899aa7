#include <fmt/core.h>

#include "cli/shell_help.h"
#include "models/base/text.h"

namespace rdmasim::cli {
namespace {

constexpr char kOpening[] = R"(.nh
.ad l
.SH NAME
rdmasim \- simulate RDMA adapters, connections and fabrics
.SH SYNOPSIS
.B rdmasim
.I COMMAND
.RI [ FLAGS ]
.SH DESCRIPTION
A YAML scenario says what hosts do, what goes wrong and what must hold.
rdmasim runs it on a virtual clock, and gives a ladder of the exchange, a verdict and a capture.
It also judges real captures, searches for failures and sweeps over parameters.
.PP
In place of a scenario's file, a command takes a name from
.BR "rdmasim list scenarios" .
.SH COMMANDS
)";

constexpr char kClosing[] = R"(.SH EXIT STATUS
.TP
.B 0
Everything held.
.TP
.B 1
A step or an expectation failed, a rule was broken, traces differ, or a search found a failure.
.TP
.B 2
Bad input or usage.
.TP
.B 3
The environment failed, as when output cannot be written or a device is missing.
.TP
.B 70
An internal error.
.SH FILES
These are under the prefix of the installation, such as /usr.
.TP
.I share/rdmasim/library
Scenarios, with their golden traces.
.TP
.I share/rdmasim/profiles
Copies of the built-in cards' profiles, to start another from.
.TP
.I share/rdmasim/scenario.schema.json
The JSON Schema of scenarios, for editors.
.TP
.I share/doc/rdmasim
The manual.
.SH SEE ALSO
.BR tshark (1),
.BR ibv_modify_qp (3),
.BR rdma_cm (7)
)";

// The \& keeps a line that starts with a dot or a quotation mark from being a request.
std::string roff_line(std::string_view text, std::string_view font = "R") {
  std::string escaped;
  for (const char letter : text) {
    switch (letter) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      default: escaped += letter;
    }
  }
  return fmt::format("\\&\\f{}{}\\fR\n", font, escaped);
}

std::string option_entry(const CLI::Option& option) {
  std::string name = option.get_name(option.get_positional(), true);
  const std::string type = option.get_type_name();
  if (!option.get_positional() && option.get_expected_min() > 0) name += " " + type.substr(0, type.find(':'));
  const std::vector<std::string> choices = choices_of(option);
  const std::string values = choices.empty() ? "" : " (" + base::join_words(choices, "or") + ")";
  return ".TP\n" + roff_line(name, "B") + roff_line(option.get_description() + values);
}

std::string command_section(const CLI::App& command) {
  std::string heading = command.get_name();
  std::string entries;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    if (option->get_positional()) heading += " " + option->get_name(true);
    entries += option_entry(*option);
  }
  return fmt::format(".SS {}\n{}{}.PP\n{}", heading, roff_line(command.get_description() + "."), entries,
                     roff_line(command.get_footer()));
}

}  // namespace

std::string man_page(const CLI::App& program) {
  std::string page = ".TH RDMASIM 1 \"\" \"rdmasim " RDMASIM_VERSION "\" \"User Commands\"\n";
  page += kOpening;
  for (const CLI::App* command : program.get_subcommands({})) page += command_section(*command);
  return page + kClosing;
}

}  // namespace rdmasim::cli
