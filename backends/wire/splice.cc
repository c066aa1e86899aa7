#include "backends/wire/splice.h"

#include <boost/asio/write.hpp>

namespace rdmasim::backends {

using iwarp::Intent;

Splice::Splice(Crossing& crossing, boost::asio::ip::tcp::socket socket, bool peer_initiates)
    : crossing_(crossing),
      socket_(std::move(socket)),
      buffer_(1 << 16),
      peer_parser_(peer_initiates ? wire::kMpaRequestKey : wire::kMpaReplyKey),
      model_parser_(peer_initiates ? wire::kMpaReplyKey : wire::kMpaRequestKey) {}

void Splice::start() {
  if (!socket_.is_open()) {
    peers_intent_ = Intent::kReset;
    return;
  }
  boost::system::error_code only_slower;
  socket_.set_option(boost::asio::ip::tcp::no_delay(true), only_slower);
  read_next();
}

void Splice::close() {
  boost::system::error_code closed_already;
  socket_.close(closed_already);
}

void Splice::read_next() {
  socket_.async_read_some(
      boost::asio::buffer(buffer_),
      [this, self = shared_from_this()](boost::system::error_code error, std::size_t size) {
        if (error == boost::asio::error::operation_aborted) return;
        crossing_.note_heard();
        const base::Payload bytes = base::Payload::copy_of(base::ByteView(buffer_).first(size));
        uncut_.append(bytes);
        peer_parser_.push(bytes);
        cut_frames();
        if (error) {
          pass_on(uncut_.size(), {});
          peers_intent_ = error == boost::asio::error::eof ? Intent::kFinish : Intent::kReset;
        } else {
          read_next();
        }
        wake();
      });
}

void Splice::cut_frames() {
  for (;;) {
    if (peer_header_ && model_header_)
      peer_parser_.begin_fpdus(wire::FpduFormat::between(*peer_header_, *model_header_));
    const std::optional<iwarp::ParsedFrame> frame = peer_parser_.next();
    if (!frame) break;
    if (frame->start) peer_header_ = frame->start->header;
    has_lost_framing_ = frame->defect.has_value();
    if (!has_lost_framing_) pass_on(frame->bytes.size(), frame->tag);
  }
  if (has_lost_framing_) pass_on(uncut_.size(), {});
}

void Splice::pass_on(std::uint64_t size, const wire::FrameTag& tag) {
  if (size == 0 || uncut_.empty()) return;
  for_model_.push({uncut_.slice(0, size), tag});
  passed_on_ += for_model_.back().bytes.size();
  uncut_ = uncut_.slice(size, uncut_.size());
}

// The model has everything before it has the reset.
Intent Splice::intent() const {
  return peers_intent_ == Intent::kReset && acknowledged_ < passed_on_ ? Intent::kStayOpen : peers_intent_;
}

void Splice::received(sim::Time /*now*/, const base::Payload& bytes) {
  queue_for_socket(bytes.bytes());
  if (model_header_) return;
  model_parser_.push(bytes);
  const std::optional<iwarp::ParsedFrame> frame = model_parser_.next();
  if (frame && frame->start) model_header_ = frame->start->header;
  has_lost_framing_ = has_lost_framing_ || (frame && frame->defect);
  cut_frames();
}

void Splice::queue_for_socket(base::Bytes bytes) {
  for_socket_.push_back(std::move(bytes));
  if (for_socket_.size() == 1) write_next();
}

void Splice::write_next() {
  crossing_.note_sent();
  if (for_socket_.front().empty()) {
    boost::system::error_code gone_already;
    socket_.shutdown(boost::asio::socket_base::shutdown_send, gone_already);
    for_socket_.clear();
    return;
  }
  // A failure to write shows as one to read.
  boost::asio::async_write(
      socket_, boost::asio::buffer(for_socket_.front()),
      [this, self = shared_from_this()](boost::system::error_code /*error*/, std::size_t /*size*/) {
        for_socket_.pop_front();
        if (!for_socket_.empty()) write_next();
        if (for_socket_.empty() && is_lost_) reset_socket();
      });
}

void Splice::lost(int /*error*/) {
  is_lost_ = true;
  if (for_socket_.empty()) reset_socket();
}

void Splice::reset_socket() {
  boost::system::error_code closed_already;
  socket_.set_option(boost::asio::socket_base::linger(true, 0), closed_already);
  close();
}

}  // namespace rdmasim::backends
