#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <charconv>
#include <string>

#include "scenarios/yaml/location.h"

namespace rdmasim::backends {

// "IP:PORT" or "[IPv6]:PORT". Names are not looked up, so that nothing is sent anywhere else.
inline boost::asio::ip::tcp::endpoint parse_endpoint(const std::string& text, const std::string& flag) {
  const std::size_t colon = text.rfind(':');
  std::string host = text.substr(0, colon);
  if (host.size() > 2 && host.front() == '[' && host.back() == ']') host = host.substr(1, host.size() - 2);
  boost::system::error_code no_address;
  const boost::asio::ip::address address = boost::asio::ip::make_address(host, no_address);
  std::uint16_t port = 0;
  const char* const end = text.data() + text.size();
  const bool has_port = colon != std::string::npos &&
                        std::from_chars(text.data() + colon + 1, end, port).ptr == end && port != 0;
  if (no_address || !has_port)
    throw scenarios::InputError(
        scenarios::Location::whole(flag),
        scenarios::quoted(text) + " is not an IP address and a port, as in 192.0.2.1:7000");
  return {address, port};
}

}  // namespace rdmasim::backends
