#include "dispatcher/lanes.h"

namespace depesche::dispatcher {

std::optional<storage::Lane> Lanes::first_with_work() const {
  for (const auto lane : all_lanes) {
    if ((*this)[lane].more || !(*this)[lane].buffered.empty()) return lane;
  }
  return std::nullopt;
}

bool Lanes::can_take() const {
  const auto lane = first_with_work();
  return lane && !(*this)[*lane].buffered.empty();
}

storage::Delivery Lanes::take() {
  auto& buffered = at(first_with_work().value_or(storage::Lane())).buffered;
  auto delivery = std::move(buffered.front());
  buffered.pop_front();
  total_bytes_ -= delivery.body_size;
  return delivery;
}

void Lanes::append(storage::LaneRead read) {
  auto& lane = at(read.lane);
  lane.cursor = read.cursor;
  lane.more = !read.exhausted;
  for (auto& delivery : read.deliveries) {
    total_bytes_ += delivery.body_size;
    lane.buffered.push_back(std::move(delivery));
  }
}

void Lanes::read_again_from(storage::Lane which, std::int64_t position) {
  auto& lane = at(which);
  for (; !lane.buffered.empty() && lane.buffered.back().position >= position; lane.buffered.pop_back()) {
    total_bytes_ -= lane.buffered.back().body_size;
  }
  lane.cursor = std::min(lane.cursor, position);
  lane.more = true;
  ++lane.generation;
}

void Lanes::unread() {
  for (const auto lane : all_lanes) {
    if (!at(lane).buffered.empty()) unread(lane);
  }
}

void Lanes::unread(storage::Lane which) {
  const auto& lane = at(which);
  read_again_from(which, lane.buffered.empty() ? lane.cursor : lane.buffered.front().position);
}

void Lanes::start_over() {
  for (const auto lane : all_lanes) read_again_from(lane, 0);
}

void Lanes::clear() {
  start_over();
  for (auto& lane : lanes_) lane.more = false;
}

}  // namespace depesche::dispatcher
