// Messages to and from a child process. Each is its length, then CBOR.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>

namespace kiln {

/// A dead peer shows when the reply is read.
void send_message(int socket, const nlohmann::json& message);
/// Nothing if the peer has gone.
std::optional<nlohmann::json> receive_message(int socket);

}  // namespace kiln
