#include "dispatcher/connection_pacer.h"

#include <algorithm>

namespace depesche::dispatcher {
namespace {

using namespace std::chrono_literals;

/// The active hosts that have shown no need for more divide these among them.
constexpr int free_connections = 24;
constexpr Duration census_length = 200ms;

// A host's window doubles when one request is waited for long, or several in a row for a while.
constexpr Duration long_wait = 24ms;
constexpr Duration short_wait = 3ms;
constexpr int short_waits_to_widen = 4;
/// On a busy processor idle time stands still, so a host that does nothing at all counts as waited for.
constexpr Duration standstill = 250ms;

/// Few, because every answer waits for the handshakes that come up in the same turn of the event loop.
constexpr int most_handshakes = 3;
constexpr Duration idle_time_per_period = 1ms;
constexpr Duration time_per_period = 20ms;

void widen(ConnectionPacer::Host& host) {
  host.window = 2 * std::max(host.in_flight, 1);
  host.waits_in_a_row = 0;
}

}  // namespace

int ConnectionPacer::room(const Host& host) const {
  return std::max(host.window, free_connections / std::max({active_hosts_[0], active_hosts_[1], 1})) -
         host.in_flight;
}

int ConnectionPacer::handshake_room() const { return most_handshakes - handshakes_[0] - handshakes_[1]; }

std::optional<ConnectionPacer::Ticket> ConnectionPacer::admit(const Target& target, bool has_idle_connection,
                                                              Instant now) {
  Ticket ticket;
  if (!target.slow) {
    ticket.host = &hosts_[target.origin];
    const bool is_new = std::exchange(ticket.host->counted_in_census, census_began_) != census_began_;
    if (is_new && ticket.host->window == 1) ++active_hosts_[0];
  }
  if (!has_idle_connection) {
    auto* line = handshake_room() > 0 ? nullptr : &handshake_line_;
    if (ticket.host != nullptr && room(*ticket.host) <= 0) {
      if (hosts_with_lines_.insert(ticket.host).second) ticket.host->line = std::make_unique<FairQueue>();
      line = ticket.host->line.get();
    }
    if (line != nullptr) {
      line->push(target.standing(), target.tenant, target.id);
      return std::nullopt;
    }
    ticket.connecting_in_period = period_;
    ++handshakes_[0];
  }
  if (ticket.host != nullptr) {
    ++ticket.host->in_flight;
    ticket.host->last_progress = now;
  }
  return ticket;
}

void ConnectionPacer::connected(Ticket& ticket) {
  const auto began = std::exchange(ticket.connecting_in_period, std::nullopt);
  if (began && period_ - *began < 2) --handshakes_.at(period_ - *began);
}

void ConnectionPacer::sent(Ticket& ticket) {
  connected(ticket);
  ticket.sent_at = idle_time_;
  if (ticket.host != nullptr) ticket.host->last_sent_at = idle_time_;
}

void ConnectionPacer::finished(Ticket& ticket, Instant now) {
  connected(ticket);
  if (ticket.host == nullptr) return;
  auto& host = *ticket.host;
  const bool waited = host.line && idle_time_ - ticket.sent_at.value_or(idle_time_) >= short_wait;
  host.waits_in_a_row = waited ? host.waits_in_a_row + 1 : 0;
  // Requests that ran side by side waited together, so each counts as a part of one wait.
  if (host.waits_in_a_row >= short_waits_to_widen * host.in_flight) widen(host);
  host.last_progress = now;
  if (--host.in_flight == 0) host.last_sent_at.reset();
  if (host.line) wake(*host.line, 1);
}

void ConnectionPacer::add_idle_time(Duration waited, Instant now) {
  // A wait that ends at once is the system call's own time.
  if (waited > 50us) idle_time_ += waited;
  const auto period = idle_time_ / idle_time_per_period + now.time_since_epoch() / time_per_period;
  if (period == period_) return;
  handshakes_ = {0, period == period_ + 1 ? handshakes_[0] : 0};
  period_ = period;
}

void ConnectionPacer::step(Instant now) {
  if (now - census_began_ > census_length) {
    census_began_ = now;
    active_hosts_ = {0, active_hosts_[0]};
  }
  if (now >= next_widening_) widen_stalled_hosts(now);
  wake(handshake_line_, handshake_room());
  if (now >= next_forgetting_) {
    next_forgetting_ = now + 1min;
    std::erase_if(hosts_, [&](const auto& entry) {
      return entry.second.in_flight == 0 && !entry.second.line && now - entry.second.last_progress > 1min;
    });
  }
}

Instant ConnectionPacer::next_step(Instant now) const {
  if (handshake_line_.has_next(0)) return now + idle_time_per_period;
  return hosts_with_lines_.empty() ? Instant::max() : next_widening_;
}

void ConnectionPacer::widen_stalled_hosts(Instant now) {
  next_widening_ = now + long_wait / 4;
  std::erase_if(hosts_with_lines_, [&](Host* host) {
    const bool waited_long = idle_time_ - host->last_sent_at.value_or(idle_time_) >= long_wait;
    if (room(*host) <= 0 && (waited_long || now - host->last_progress >= standstill)) widen(*host);
    wake(*host->line, room(*host));
    // The line stays while the window is full, since a target that was woken may soon be back in it.
    if (host->line->has_next(0) || room(*host) <= 0) return false;
    host->line.reset();
    return true;
  });
}

void ConnectionPacer::wake(FairQueue& line, int count) {
  while (count > 0 && line.has_next(0)) {
    if (wake_(line.pop(0).value_or(0))) --count;
  }
}

}  // namespace depesche::dispatcher
