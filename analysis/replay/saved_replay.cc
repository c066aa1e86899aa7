#include "analysis/replay/saved_replay.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "models/wire/headers.h"
#include "scenarios/yaml/document.h"

namespace rdmasim::analysis {
namespace {

using backends::DeviceFacts;
using Json = nlohmann::ordered_json;
using scenarios::InputError;

constexpr int kFormat = 1;
constexpr std::string_view kKind = "rdmasim replay";
constexpr std::string_view kSuiteKind = "rdmasim replay of a suite";

InputError damage(const scenarios::Location& where, std::string_view what) {
  return {where, fmt::format("the saved replay is damaged: {}", what)};
}

DeviceFacts device_in(const Json& json, const scenarios::Location& where) {
  DeviceFacts device{json.at("name"),
                     json.at("profile"),
                     json.at("transport"),
                     json.at("mtu"),
                     json.value("grh_required", false),
                     json.value("firmware", ""),
                     json.value("vendor_id", 0U),
                     json.value("part_id", 0U)};
  if (wire::mtu_code(device.mtu) == 0) throw damage(where, "its MTU is none");
  return device;
}

Item item_in(const Json& json) {
  Item item{json.at("text"), json.at("time_ns"), json.value("cause", "")};
  if (json.contains("vendor_err")) item.vendor_err = json["vendor_err"].get<std::uint8_t>();
  return item;
}

Recording run_in(const Json& json, const DeviceFacts& device) {
  Recording recording{json.at("scenario"), json.at("set"), json.at("seed"), std::nullopt, device};
  if (!json.at("host").is_null()) recording.host = json.at("host");
  for (const auto& [queue, items] : json.at("queues").items()) {
    for (const Json& item : items) recording.seen[queue].push_back(item_in(item));
  }
  for (const Json& file : json.value("files", Json::array()))
    recording.included.push_back({file.at("file"), file.at("text")});
  return recording;
}

NotRun not_run_in(const Json& json, const scenarios::Location& where) {
  for (const ReplayOutcome outcome :
       {ReplayOutcome::kSkipped, ReplayOutcome::kInvalid, ReplayOutcome::kBlocked}) {
    if (json.at("not_run") == base::name_of(kReplayOutcomes, outcome)) return {outcome, json.at("reason")};
  }
  throw damage(where, "'not_run' must be skipped, invalid or blocked");
}

SuiteRecording suite_in(const Json& json, const DeviceFacts& device, const scenarios::Location& where) {
  SuiteRecording suite{json.at("version"), device};
  for (const Json& given : json.at("scenarios").get_ref<const Json::array_t&>()) {
    SuiteRecording::Entry& entry = suite.entries.emplace_back(SuiteRecording::Entry{given.at("name")});
    if (given.contains("not_run")) {
      entry.run = not_run_in(given, where);
    } else {
      entry.run = run_in(given, device);
    }
  }
  return suite;
}

Json device_json(const DeviceFacts& device) {
  return {{"name", device.name},
          {"profile", device.profile},
          {"transport", device.transport},
          {"mtu", device.mtu},
          {"grh_required", device.needs_grh},
          {"firmware", device.firmware},
          {"vendor_id", device.vendor_id},
          {"part_id", device.part_id}};
}

void add_run(Json& json, const Recording& recording) {
  json.update({{"scenario", recording.scenario_text},
               {"set", recording.overrides},
               {"seed", recording.seed},
               {"host", recording.host ? Json(*recording.host) : Json()},
               {"queues", Json::object()}});
  for (const auto& [queue, items] : recording.seen) {
    for (const Item& item : items) json["queues"][queue].push_back(item_json(item));
  }
  for (const scenarios::IncludedFile& file : recording.included)
    json["files"].push_back({{"file", file.name}, {"text", file.text}});
}

std::string as_file(const Json& json) {
  return json.dump(1, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace

Json item_json(const Item& item) {
  Json json = {{"text", item.text}, {"time_ns", item.time_ns}};
  if (!item.cause.empty()) json["cause"] = item.cause;
  if (item.vendor_err) json["vendor_err"] = *item.vendor_err;
  return json;
}

std::string write_recording(const Recording& recording) {
  Json json = {{"format", kFormat}, {"kind", kKind}, {"device", device_json(recording.device)}};
  add_run(json, recording);
  return as_file(json);
}

std::string write_recording(const SuiteRecording& suite) {
  Json json = {{"format", kFormat},
               {"kind", kSuiteKind},
               {"version", suite.version},
               {"device", device_json(suite.device)},
               {"scenarios", Json::array()}};
  for (const SuiteRecording::Entry& entry : suite.entries) {
    Json& saved = json["scenarios"].emplace_back(Json{{"name", entry.name}});
    if (const auto* const not_run = std::get_if<NotRun>(&entry.run)) {
      saved["not_run"] = base::name_of(kReplayOutcomes, not_run->outcome);
      saved["reason"] = not_run->reason;
    } else {
      add_run(saved, std::get<Recording>(entry.run));
    }
  }
  return as_file(json);
}

std::variant<Recording, SuiteRecording> read_recording(scenarios::CommandFiles& files,
                                                       const std::string& path) {
  const scenarios::Location where = scenarios::Location::whole(path);
  const Json json = Json::parse(files.read(path), nullptr, false);
  const auto has = [&json](const char* key, const Json& value) {
    return json.is_object() && json.contains(key) && json[key] == value;
  };
  if (!has("kind", kKind) && !has("kind", kSuiteKind))
    throw InputError(where, "this is not a whole file that 'replay --save' has written");
  if (!has("format", kFormat))
    throw InputError(where,
                     "a later version of rdmasim has written this, in a format that this one does not know");
  try {
    const DeviceFacts device = device_in(json.at("device"), where);
    if (has("kind", kSuiteKind)) return suite_in(json, device, where);
    return run_in(json, device);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw damage(where, what.substr(what.find(']') + 2));
  }
}

}  // namespace rdmasim::analysis
