#include "runtime/support/messages.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>

namespace kiln {
namespace {

using nlohmann::json;

bool receive_exactly(int socket, void* destination, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t received = recv(socket, static_cast<char*>(destination) + done, bytes - done, 0);
    if (received == 0 || (received < 0 && errno != EINTR)) return false;
    done += static_cast<std::size_t>(std::max<ssize_t>(received, 0));
  }
  return true;
}

}  // namespace

void send_message(int socket, const json& message) {
  std::string bytes(sizeof(std::size_t), '\0');
  json::to_cbor(message, bytes);
  const std::size_t length = bytes.size() - sizeof(length);
  std::memcpy(bytes.data(), &length, sizeof(length));
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
  }
}

std::optional<json> receive_message(int socket) {
  std::size_t length = 0;
  if (!receive_exactly(socket, &length, sizeof(length))) return std::nullopt;
  std::string bytes(length, '\0');
  if (!receive_exactly(socket, bytes.data(), length)) return std::nullopt;
  return json::from_cbor(bytes);
}

}  // namespace kiln
