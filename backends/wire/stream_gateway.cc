#include <fmt/core.h>

#include <list>
#include <set>

#include "backends/wire/splice.h"
#include "models/base/environment_error.h"
#include "models/base/text.h"
#include "models/rnic/tcp_host.h"

namespace rdmasim::backends {
namespace {

using base::EnvironmentError;
using boost::asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t kMostRealListeners = 256;

boost::asio::ip::address asio_address(const wire::Gid& ip) {
  return boost::asio::ip::make_address(wire::format_ip(ip));
}

// A script listens on the ports that it awaits something on.
std::set<std::uint16_t> listening_ports(const scenarios::Host& host) {
  std::set<std::uint16_t> ports;
  if (host.nvme_target) ports.insert(host.nvme_target->port);
  if (!host.steps) return ports;
  scenarios::for_each_step(*host.steps, [&ports](const scenarios::Step& step) {
    if (const auto* const answer = std::get_if<scenarios::AnswerStep>(&step.action))
      ports.insert(answer->service.port);
    if (const auto* const listen = std::get_if<scenarios::ListenStep>(&step.action)) {
      for (unsigned port = listen->param.first_port; port <= listen->param.last_port; ++port)
        ports.insert(static_cast<std::uint16_t>(port));
    }
    if (const auto* const await = std::get_if<scenarios::AwaitPacketStep>(&step.action)) {
      for (const auto& range : await->fields) {
        if (range.field->name() == "port" && range.min && !range.min->reference)
          ports.insert(static_cast<std::uint16_t>(range.min->literal));
      }
    }
  });
  return ports;
}

// Terminates the model's TCP connections, and continues each over one of the kernel's.
class StreamGateway final : public Gateway {
 public:
  explicit StreamGateway(Crossing& crossing)
      : crossing_(crossing),
        tcp_(crossing.around.queue, crossing.around.fabric, crossing.around.scenario.network, crossing.peer,
             settings_, sim::Random(crossing.around.seed, "gateway", "tcp")) {
    tcp_.listen(1, UINT16_MAX,
                [this](const rnic::TcpHost::Caller& model) { return call_peer(model.called_port); });
    const scenarios::Host& model = crossing.around.scenario.hosts[crossing.options.model];
    const std::set<std::uint16_t> ports = listening_ports(model);
    if (!ports.empty() && !crossing.options.address)
      throw scenarios::InputError(model.where, "this host listens, so --address must say where");
    if (ports.size() > kMostRealListeners)
      throw scenarios::InputError(model.where, "the wire backend listens on at most 256 ports");
    for (const std::uint16_t port : ports) listen(port);
  }

  ~StreamGateway() override {
    for (const std::weak_ptr<Splice>& each : splices_) {
      if (const std::shared_ptr<Splice> splice = each.lock()) splice->close();
    }
  }

  std::string cure() const override {
    return acceptors_.empty() ? "check that what listens there speaks iWARP"
                              : "start the program that is to connect from there, or raise --timeout";
  }

 private:
  std::shared_ptr<Splice> splice(tcp::socket socket, bool peer_initiates) {
    const auto joined = std::make_shared<Splice>(crossing_, std::move(socket), peer_initiates);
    splices_.emplace_back(joined);
    joined->start();
    return joined;
  }

  // The answer to the model's SYN depends on how the peer answers the kernel's. So this call blocks until
  // then, on an io_context of its own.
  std::shared_ptr<Splice> call_peer(std::uint16_t port) {
    const WireOptions& options = crossing_.options;
    const tcp::endpoint peer(asio_address(options.peer), port);
    boost::asio::io_context calling;
    tcp::socket socket(calling, peer.protocol());
    error_code error;
    if (options.address) socket.bind({asio_address(*options.address), 0}, error);
    if (error)
      throw EnvironmentError(fmt::format("cannot send from {}: {}; --address must be one of this machine's",
                                         wire::format_ip(*options.address), error.message()));
    error = boost::asio::error::timed_out;
    socket.async_connect(peer, [&error](error_code result) { error = result; });
    const sim::Time deadline = crossing_.clock.now() + options.timeout;
    while (!calling.stopped() && crossing_.clock.now() < deadline && crossing_.keep_going())
      calling.run_for(std::chrono::milliseconds(50));
    crossing_.note_sent();
    if (!error) return splice(tcp::socket(crossing_.io, peer.protocol(), socket.release()), false);
    if (error != boost::asio::error::connection_refused) {
      throw EnvironmentError(
          fmt::format("cannot reach port {} of {}: {}; check the address, the route and any firewall", port,
                      wire::format_ip(options.peer), error.message()));
    }
    crossing_.has_heard = true;
    return splice(tcp::socket(crossing_.io), false);
  }

  void listen(std::uint16_t port) {
    const wire::Gid& address = *crossing_.options.address;
    try {
      accept_next(acceptors_.emplace_back(crossing_.io, tcp::endpoint(asio_address(address), port)), port);
    } catch (const boost::system::system_error& error) {
      throw EnvironmentError(fmt::format(
          "cannot listen on port {} of {}: {}; --address must be one of this machine's, and the port free",
          port, wire::format_ip(address), error.code().message()));
    }
  }

  void accept_next(tcp::acceptor& acceptor, std::uint16_t port) {
    acceptor.async_accept([this, &acceptor, port](error_code error, tcp::socket socket) {
      if (!error && socket.remote_endpoint(error).address() == asio_address(crossing_.options.peer)) {
        crossing_.note_heard();
        tcp_.connect(splice(std::move(socket), true),
                     crossing_.around.fabric.directory().address(crossing_.options.model, 1), port, 0);
      }
      accept_next(acceptor, port);
    });
  }

  Crossing& crossing_;
  iwarp::TcpSettings settings_;
  rnic::TcpHost tcp_;
  std::list<tcp::acceptor> acceptors_;
  std::vector<std::weak_ptr<Splice>> splices_;
};

}  // namespace

std::unique_ptr<Gateway> make_stream_gateway(Crossing& crossing) {
  return std::make_unique<StreamGateway>(crossing);
}

}  // namespace rdmasim::backends
