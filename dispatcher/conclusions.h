#pragma once

#include <random>

#include "dispatcher/recorder.h"
#include "dispatcher/target.h"

namespace depesche::dispatcher {

/// A request in flight.
struct Attempt {
  Target* target = nullptr;
  storage::Delivery delivery;
  Instant started;
  Time started_at;
  // What held for the target when the request started.
  int version = 0;
  int health_epoch = 0;
  std::int64_t key = 0;
  bool is_repeat = false;
};

/// Draws the consequences of an answer for its delivery and its target, and hands them to the recorder.
class Conclusions {
 public:
  Conclusions(Context& context, Recorder& recorder) : context_(context), recorder_(recorder) {}

  void draw(const Attempt& attempt, Answer answer, Instant now);
  /// Only logs the request, because it is repeated with another key.
  void log_repeated(const Attempt& attempt, Answer answer, Instant now);

 private:
  void observe(const Attempt& attempt, const Answer& answer, const AttemptResult& result);
  storage::Fate fate_of_failure(const Target& target, const Failure& failure);

  Context& context_;
  Recorder& recorder_;
  std::mt19937_64 random_{std::random_device()()};
};

}  // namespace depesche::dispatcher
