#include "dispatcher/conclusions.h"

#include "transport/retry_after.h"

namespace depesche::dispatcher {
namespace {

storage::Outcome outcome_of(const Attempt& attempt, Answer answer, Instant now) {
  const auto& target = *attempt.target;
  storage::Outcome outcome{
      .key = attempt.delivery.key,
      // With no segment the message is looked up, and nothing is logged if its tenant has been erased.
      .segment = target.mode == Target::Mode::removed ? -1 : attempt.delivery.segment,
      .started_at = attempt.started_at,
      .duration_ms = static_cast<std::int32_t>(
          std::chrono::round<std::chrono::milliseconds>(now - attempt.started).count()),
      .deadline = attempt.delivery.deadline.value_or(attempt.started_at + target.policy->deadline)};
  if (answer.status != 0) outcome.status = static_cast<std::int16_t>(answer.status);
  if (!answer.error.empty()) outcome.error = std::move(answer.error);
  if (!answer.response.empty()) outcome.response = std::move(answer.response);
  return outcome;
}

std::string failure_text(const Answer& answer) {
  return answer.status != 0 ? fmt::format("HTTP {}", answer.status) : answer.error;
}

}  // namespace

void Conclusions::draw(const Attempt& attempt, Answer answer, Instant now) {
  auto& target = *attempt.target;
  const auto ended_at = context_.clock.time_at(now);
  const AttemptResult result{attempt.started_at, ended_at, answer.status,
                             parse_retry_after(answer.retry_after, ended_at)};
  const bool succeeded = answer.succeeded();
  // An answer from before a resume or a new URL says nothing about the target as it is now.
  if (attempt.health_epoch == target.health_epoch) observe(attempt, answer, result);
  context_.metrics.count_attempt(answer);

  auto outcome = outcome_of(attempt, std::move(answer), now);
  const int number = attempt.delivery.attempts + 1;
  outcome.number = static_cast<std::int16_t>(number);
  if (succeeded) {
    if (attempt.delivery.lane != storage::Lane::replays) {
      context_.metrics.count_delivery(ended_at - outcome.key.message.published_at());
    }
  } else {
    outcome.fate = fate_of_failure(target, {number, ended_at, outcome.deadline, result.retry_after});
    if (target.ordered) target.lanes.unread(storage::Lane::new_messages);
  }
  if (std::holds_alternative<Discard>(outcome.fate)) {
    context_.metrics.count_discards(1);
    log(context_.options.log, LogLevel::warning, "discarded {} to {} after {} attempts",
        outcome.key.message.text(), target.label(), number);
  }
  recorder_.add(target, std::move(outcome));
}

void Conclusions::log_repeated(const Attempt& attempt, Answer answer, Instant now) {
  auto outcome = outcome_of(attempt, std::move(answer), now);
  outcome.fate = storage::Repeated();
  recorder_.add(*attempt.target, std::move(outcome));
}

void Conclusions::observe(const Attempt& attempt, const Answer& answer, const AttemptResult& result) {
  auto& target = *attempt.target;
  auto& observed = target.observed;
  const auto before = observed.health;
  const auto disable = note_attempt(observed.health, *target.policy, result);
  target.slow = result.ended_at - result.started_at >= slow_request;
  if (!answer.succeeded()) observed.last_failure = failure_text(answer);
  if (std::exchange(observed.answers_quickly, !target.slow) == target.slow || observed.health != before) {
    target.observed_changed = true;
  }

  const bool began_or_ended_failing =
      before.last_failure_at.has_value() != observed.health.last_failure_at.has_value();
  if (began_or_ended_failing || before.throttled != observed.health.throttled ||
      before.held_until != observed.health.held_until) {
    recorder_.store_observations_now(target);
  }
  if (answer.succeeded() && target.policy->signature == SignatureScheme::ryh &&
      std::exchange(observed.preferred_secret, attempt.key) != attempt.key) {
    recorder_.store_observations_now(target);
  }
  if (before.throttled != observed.health.throttled) {
    log(context_.options.log, LogLevel::info, "{} {}", target.label(),
        before.throttled ? "has recovered" : "is throttled after " + observed.last_failure);
  }
  if (disable != Disable::no &&
      (target.mode == Target::Mode::sending || target.mode == Target::Mode::waiting)) {
    target.disable = disable;
    target.mode = Target::Mode::disabled;
    target.lanes.start_over();
    recorder_.store_observations_now(target);
    log(context_.options.log, LogLevel::warning, "{} is disabled after {}", target.label(),
        observed.last_failure);
  }
}

storage::Fate Conclusions::fate_of_failure(const Target& target, const Failure& failure) {
  const auto next = after_failure(*target.policy, failure, std::uniform_real_distribution()(random_));
  if (const auto* retry = std::get_if<Retry>(&next)) return *retry;
  // It stays pending for a moment, to be set aside with the rest as missed or cancelled.
  if (target.mode == Target::Mode::disabled || target.mode == Target::Mode::removed) {
    return Retry{failure.ended_at};
  }
  return std::get<Discard>(next);
}

}  // namespace depesche::dispatcher
