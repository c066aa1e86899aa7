#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <string>

#include "models/base/number.h"
#include "scenarios/yaml/location.h"

namespace rdmasim::backends {

// "IP:PORT" or "[IPv6]:PORT". Names are not looked up, so that nothing is sent anywhere else.
inline boost::asio::ip::tcp::endpoint parse_endpoint(const std::string& text, const std::string& flag) {
  const std::size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  if (host.size() > 2 && host.front() == '[' && host.back() == ']') host = host.substr(1, host.size() - 2);
  boost::system::error_code no_address;
  const boost::asio::ip::address address = boost::asio::ip::make_address(host, no_address);
  const std::string port_text = colon == std::string::npos ? "" : text.substr(colon + 1);
  const std::uint16_t port = base::number_in<std::uint16_t>(port_text).value_or(0);
  if (no_address || port == 0)
    throw scenarios::InputError(
        scenarios::Location::whole(flag),
        scenarios::quoted(text) + " is not an IP address and a port, as in 192.0.2.1:7000");
  return {address, port};
}

}  // namespace rdmasim::backends
