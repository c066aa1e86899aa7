// The baseline: stock ns-3 forwards 4096-byte UDP datagrams at line rate along six 100 Gb/s, 1 us links.
// Prints link crossings per CPU second, counting only the time in Simulator::Run.

#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-address-helper.h>
#include <ns3/ipv4-static-routing-helper.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/simulator.h>
#include <ns3/socket.h>
#include <ns3/string.h>
#include <ns3/traffic-control-helper.h>
#include <ns3/udp-socket-factory.h>
#include <ns3/uinteger.h>

#include <cstdint>
#include <cstdio>
#include <ctime>

namespace {

constexpr std::uint32_t kLinks = 6;
constexpr std::uint32_t kDatagrams = 40'000;
constexpr std::uint32_t kPayload = 4096;
constexpr std::uint32_t kFrame = kPayload + 30;  // with UDP, IPv4 and PPP
constexpr std::uint16_t kPort = 9;

class Chain {
 public:
  Chain() {
    ns3::InternetStackHelper internet;
    internet.SetIpv6StackInstall(false);
    internet.SetRoutingHelper(routing_);
    internet.Install(nodes_);
    ns3::Ipv4Address far_end;
    for (std::uint32_t node = 0; node < kLinks; ++node) far_end = link_to_next(node);

    sink_ = udp_socket(kLinks);
    sink_->Bind(ns3::InetSocketAddress(ns3::Ipv4Address::GetAny(), kPort));
    sink_->SetRecvCallback(ns3::MakeCallback(&Chain::drain, this));
    source_ = udp_socket(0);
    source_->Connect(ns3::InetSocketAddress(far_end, kPort));
    ns3::Simulator::ScheduleWithContext(0, ns3::MicroSeconds(1), &Chain::send_next, this);
  }

  std::uint32_t delivered() const { return delivered_; }

 private:
  ns3::Ptr<ns3::Socket> udp_socket(std::uint32_t node) {
    return ns3::Socket::CreateSocket(nodes_.Get(node), ns3::UdpSocketFactory::GetTypeId());
  }

  // Returns the next node's address.
  ns3::Ipv4Address link_to_next(std::uint32_t node) {
    ns3::PointToPointHelper cable;
    cable.SetChannelAttribute("Delay", ns3::StringValue("1us"));
    cable.SetDeviceAttribute("DataRate", ns3::StringValue("100Gbps"));
    cable.SetDeviceAttribute("Mtu", ns3::UintegerValue(kFrame));
    const ns3::NetDeviceContainer devices = cable.Install(nodes_.Get(node), nodes_.Get(node + 1));
    ns3::Ipv4AddressHelper subnet(ns3::Ipv4Address(0x0a000000 + (node << 8)), "255.255.255.0");
    const ns3::Ipv4InterfaceContainer interfaces = subnet.Assign(devices);
    // The default queue discipline would only slow the baseline down.
    ns3::TrafficControlHelper().Uninstall(devices);
    const auto [ipv4, interface] = interfaces.Get(0);
    routing_.GetStaticRouting(ipv4)->SetDefaultRoute(interfaces.GetAddress(1), interface);
    return interfaces.GetAddress(1);
  }

  void send_next() {
    source_->Send(ns3::Create<ns3::Packet>(kPayload));
    if (++sent_ < kDatagrams)
      ns3::Simulator::Schedule(ns3::PicoSeconds(80 * kFrame), &Chain::send_next, this);
  }

  void drain(ns3::Ptr<ns3::Socket> socket) {  // NOLINT(performance-unnecessary-value-param): ns-3's signature
    while (socket->Recv()) ++delivered_;
  }

  ns3::NodeContainer nodes_{kLinks + 1};
  ns3::Ipv4StaticRoutingHelper routing_;
  ns3::Ptr<ns3::Socket> source_;
  ns3::Ptr<ns3::Socket> sink_;
  std::uint32_t sent_ = 0;
  std::uint32_t delivered_ = 0;
};

}  // namespace

int main() {
  ns3::Time::SetResolution(ns3::Time::PS);
  Chain chain;
  const std::clock_t before = std::clock();
  ns3::Simulator::Run();
  const double seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  ns3::Simulator::Destroy();
  if (chain.delivered() != kDatagrams) {
    std::fprintf(stderr, "ns3_chain: %u of %u datagrams arrived\n", chain.delivered(), kDatagrams);
    return 1;
  }
  std::printf("%.0f\n", kDatagrams * kLinks / seconds);
}
