#pragma once

#include "models/base/departures.h"
#include "scenarios/files/command_files.h"
#include "scenarios/language/shape.h"
#include "scenarios/profiles.h"

// A profile is a file of host keys: `timing`, `limits`, `firmware` and `departures`. A host's own keys
// override them.
namespace rdmasim::scenarios {

// This only describes the `profile` key. The two functions below read it.
ShapePtr profile_shape();

NodePtr with_profile_keys(const Node& host);
// Returns the ideal profile if the host names no profile, or names a file.
const Profile& profile_named_in(const Node& host);

Type<base::Departures> departures_key();
base::Departures departures_of(const Profile& profile);

// False for a scenario, and for any file that cannot be read.
bool is_profile_file(CommandFiles& files, const std::string& path);

}  // namespace rdmasim::scenarios
