#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/sealed.h"
#include "storage/connection.h"

namespace depesche::storage {

/// Those that sign now, newest first.
std::vector<SealedSecret> valid_secrets(Connection& db, TargetId target);

/// Makes this the current secret. The one before it lasts for `overlap`; expired ones are deleted.
void add_secret(Connection& db, TargetId target, const std::string& sealed, Duration overlap);

void delete_secrets(Connection& db, TargetId target);

/// Turns what is sealed to a target's public id into the same under another key.
using Reseal = std::function<std::string(const std::string& sealed, const std::string& target)>;

/// Locks the next targets that have a secret or headers under any key but this one.
std::vector<TargetId> lock_targets_to_reseal(Connection& db, TargetId after, const std::string& fingerprint);
void reseal_targets(Connection& db, const std::vector<TargetId>& targets, const Reseal& reseal);

/// The names of the live workers that could not open what is sealed with this key.
std::vector<std::string> workers_without_key(Connection& db, const std::string& fingerprint);

}  // namespace depesche::storage
