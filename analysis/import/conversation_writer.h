#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "analysis/import/draft.h"
#include "analysis/import/transfer_plan.h"

namespace rdmasim::analysis {

// What the conversations of one draft share.
struct DraftContext {
  Draft& draft;
  bool has_many_qps = false;
  // How many of each CM message each host has sent in the conversations so far.
  std::map<Draft::Victim, std::uint64_t> messages_sent;
  std::set<std::pair<std::size_t, std::string>> listening;  // a host, and the key of a port or a service ID
  // The hosts that give a DREP private data, and so must answer each DREQ with a step.
  std::set<std::size_t> answer_dreqs_by_step;
  // By client and server, the name of the QPs that SIDR has joined.
  std::map<std::pair<std::size_t, std::size_t>, std::string> datagram_qps;
  std::uint64_t regions = 0;
  bool has_lowered_depths = false;
};

// Writes the steps of one conversation's two hosts. Its events are given in the order of the capture, and
// each step waits only for earlier ones, so the hosts cannot deadlock.
class ConversationWriter {
 public:
  ConversationWriter(DraftContext& context, const Conversation& conversation,
                     std::array<std::size_t, 2> hosts);

  void take(const Located& located);
  void finish();

 private:
  DraftHost& host(std::size_t side) { return context_.draft.hosts[hosts_[side]]; }
  const Event* first_of(std::size_t side, wire::PacketKind kind) const;
  std::uint64_t count_of(std::size_t side, wire::PacketKind kind,
                         std::uint64_t before_frame = UINT64_MAX) const;
  bool is_terminated() const;
  std::uint16_t port() const;
  std::string service_key() const;
  void add(std::size_t side, DraftStep step);

  // In handshake_writer.cc.
  void open();
  void open_by_cm(const Event& req);
  void open_by_mpa(const Event& request);
  void open_by_sidr(const Event& request);
  void open_by_pairing();
  void add_pairing(std::size_t side);
  void answer(const std::string& keyword, Keys keys, const Event& message);
  void add_qp_keys(std::size_t side, Keys& keys) const;
  void add_recv_key(std::size_t side, Keys& keys) const;
  void add_cm_keys(Keys& keys, const Event& message);
  void drop_first(std::size_t side, wire::PacketKind kind, std::uint64_t count);
  void add_handshake_losses();
  void note_drep_data();
  void add_disconnect(std::size_t side, wire::PacketKind message);
  void close(std::size_t side);
  void add_closing_losses(std::size_t side);

  // In conversation_writer.cc.
  std::string receive_size(std::size_t requester) const;
  std::uint64_t early_receives(std::size_t requester) const;
  void add_regions();
  void add_faulty_receives();
  void post(std::size_t side, std::size_t index);
  DraftStep step_for(std::size_t side, const Event& request);
  void receive(std::size_t requester, std::size_t index);
  void poll_sends(std::size_t side);

  DraftContext& context_;
  const Conversation& conversation_;
  std::array<std::size_t, 2> hosts_;
  std::array<TransferPlan, 2> plans_;
  std::string qp_name_;
  std::array<std::map<std::int64_t, std::string>, 2> region_names_;  // by requester and key
  std::array<std::uint64_t, 2> unpolled_{};
  std::array<bool, 2> has_failed_{};
  bool has_begun_ = false;
  bool is_open_ = false;
  bool is_aimed_by_sidr_ = false;
};

}  // namespace rdmasim::analysis
