#include "backends/wire/frame_link.h"

#include <fmt/core.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <boost/asio/generic/raw_protocol.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>

#include "models/base/environment_error.h"
#include "models/wire/layout.h"

namespace rdmasim::backends {
namespace {

namespace asio = boost::asio;
using base::EnvironmentError;
using boost::system::error_code;

constexpr std::size_t kLongestFrame = 1 << 17;
constexpr int kReceiveBuffer = 8 << 20;

ifreq ask_about(const std::string& interface, unsigned long question) {
  ifreq request{};
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  const int probe = socket(AF_UNIX, SOCK_DGRAM, 0);
  const bool is_answered = interface.size() < IFNAMSIZ && ioctl(probe, question, &request) == 0;
  close(probe);
  if (!is_answered)
    throw EnvironmentError(fmt::format("there is no interface '{}'; 'ip link' lists them", interface));
  return request;
}

class InterfaceLink final : public FrameLink {
 public:
  InterfaceLink(asio::io_context& io, const std::string& name, Receiver receiver)
      : socket_(io), name_(name), receiver_(std::move(receiver)) {
    std::copy_n(ask_about(name, SIOCGIFHWADDR).ifr_hwaddr.sa_data, mac_.size(), mac_.begin());
    if ((ask_about(name, SIOCGIFFLAGS).ifr_flags & IFF_UP) == 0)
      throw EnvironmentError(fmt::format("{0} is down; bring it up with 'ip link set {0} up'", name));
    const sockaddr_ll place{.sll_family = AF_PACKET,
                            .sll_protocol = htons(ETH_P_ALL),
                            .sll_ifindex = ask_about(name, SIOCGIFINDEX).ifr_ifindex};
    error_code error;
    // With protocol 0 nothing is received until it is bound to the one interface.
    socket_.open({AF_PACKET, 0}, error);
    if (!error) socket_.bind({&place, sizeof(place)}, error);
    if (error)
      throw EnvironmentError(
          fmt::format("cannot send frames on {}: {}; that needs root or CAP_NET_RAW", name, error.message()));
    socket_.set_option(asio::socket_base::receive_buffer_size(kReceiveBuffer), error);
    receive_next();
  }

  wire::Mac mac() const override { return mac_; }

  void send(base::ByteView frame) override {
    error_code error;
    socket_.send(asio::buffer(frame.data(), frame.size()), 0, error);
    // A full queue or too long a frame is a loss like any other.
    if (error && error != asio::error::no_buffer_space && error != asio::error::message_size) fail(error);
  }

 private:
  [[noreturn]] void fail(error_code error) const {
    throw EnvironmentError(fmt::format("{} has failed: {}", name_, error.message()));
  }

  void receive_next() {
    socket_.async_receive(asio::buffer(frame_), [this](error_code error, std::size_t size) {
      if (error) fail(error);
      receiver_(base::ByteView(frame_).first(size));
      receive_next();
    });
  }

  asio::generic::raw_protocol::socket socket_;
  std::string name_;
  Receiver receiver_;
  wire::Mac mac_{};
  base::Bytes frame_ = base::Bytes(kLongestFrame);
};

class SocketLink final : public FrameLink {
 public:
  SocketLink(asio::io_context& io, const std::string& path, Receiver receiver)
      : socket_(io), path_(path), receiver_(std::move(receiver)) {
    try {
      socket_.connect(path);
    } catch (const boost::system::system_error& error) {
      throw EnvironmentError(
          fmt::format("cannot connect to {}: {}; start the guest first", path, error.code().message()));
    }
    receive_next();
  }

  // Locally administered.
  wire::Mac mac() const override { return {0x02, 0x72, 0x64, 0x6d, 0x61, 0x01}; }

  void send(base::ByteView frame) override {
    std::array<std::uint8_t, kLength.size> length{};
    wire::write_bits(length, kLength, frame.size());
    error_code error;
    asio::write(socket_,
                std::array{asio::const_buffer(length.data(), length.size()),
                           asio::const_buffer(frame.data(), frame.size())},
                error);
    if (error) fail(error.message());
  }

 private:
  static constexpr wire::Bits kLength = wire::word(0);

  [[noreturn]] void fail(const std::string& why) const {
    throw EnvironmentError(fmt::format("the frame socket {} has failed: {}", path_, why));
  }

  void receive_next() {
    frame_.resize(kLength.size);
    asio::async_read(socket_, asio::buffer(frame_), [this](error_code error, std::size_t /*size*/) {
      if (error) fail(error.message());
      const std::uint64_t size = wire::read_bits(frame_, kLength);
      if (size > kLongestFrame) fail("it does not carry frames with their lengths");
      frame_.resize(size);
      asio::async_read(socket_, asio::buffer(frame_), [this](error_code later_error, std::size_t /*size*/) {
        if (later_error) fail(later_error.message());
        receiver_(frame_);
        receive_next();
      });
    });
  }

  asio::local::stream_protocol::socket socket_;
  std::string path_;
  Receiver receiver_;
  base::Bytes frame_;
};

}  // namespace

std::uint32_t mtu_of_interface(const std::string& name) {
  return static_cast<std::uint32_t>(ask_about(name, SIOCGIFMTU).ifr_mtu);
}

std::unique_ptr<FrameLink> open_interface(asio::io_context& io, const std::string& name,
                                          FrameLink::Receiver receiver) {
  return std::make_unique<InterfaceLink>(io, name, std::move(receiver));
}

std::unique_ptr<FrameLink> open_frame_socket(asio::io_context& io, const std::string& path,
                                             FrameLink::Receiver receiver) {
  return std::make_unique<SocketLink>(io, path, std::move(receiver));
}

}  // namespace rdmasim::backends
