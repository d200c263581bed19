#pragma once

#include <atomic>

#include "core/descriptor.h"
#include "core/keyring.h"
#include "dispatcher/database_clock.h"
#include "dispatcher/metrics.h"
#include "dispatcher/outage_log.h"
#include "transport/transfer.h"

namespace depesche::dispatcher {

/// What the parts of one worker share for as long as it lives.
struct Context {
  explicit Context(Options given)
      : options(std::move(given)),
        keyring(options.secret_key),
        transfer_rules(options),
        outages(options.log) {}

  const Options options;
  const Keyring keyring;
  const TransferRules transfer_rules;
  /// Wakes the event loop.
  const Doorbell doorbell;
  std::atomic<bool> stopping = false;
  std::atomic<bool> healthy = false;
  DatabaseClock clock;
  OutageLog outages;
  Metrics metrics;
};

}  // namespace depesche::dispatcher
