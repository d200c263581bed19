#pragma once

#include <optional>
#include <string>
#include <vector>

#include "depesche/admin.h"

namespace depesche::service {

/// Publishes the messages of independent callers in one commit, and returns their ids. Returns
/// nothing, and has published nothing, if one is refused or would keep the others waiting. Throws if
/// the connection is lost, in which case they may have been published.
std::optional<std::vector<std::string>> publish_in_shared_commit(Admin& admin,
                                                                 const std::vector<NewMessage>& messages);

}  // namespace depesche::service
