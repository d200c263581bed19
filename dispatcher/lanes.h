#pragma once

#include <array>
#include <list>

#include "storage/queue_reads.h"

namespace depesche::dispatcher {

/// The front of one target's queue, read ahead into memory, and where to go on reading.
class Lanes {
 public:
  struct Lane {
    std::list<storage::Delivery> buffered;  ///< In the order of position, all before `cursor`.
    std::int64_t cursor = 0;
    bool more = true;  ///< Whether the database may have rows from `cursor` on.
    /// Changes whenever the cursor is moved back, which voids a read under way.
    int generation = 0;
  };

  /// Adds the size of what it buffers to `total_bytes`.
  explicit Lanes(std::int64_t& total_bytes) : total_bytes_(total_bytes) {}
  ~Lanes() { unread(); }
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;

  const Lane& operator[](storage::Lane lane) const { return lanes_.at(static_cast<std::size_t>(lane)); }

  /// The lane that the next request must come from; none if the target has no work.
  [[nodiscard]] std::optional<storage::Lane> first_with_work() const;
  [[nodiscard]] bool can_take() const;
  storage::Delivery take();

  void append(storage::LaneRead read);

  /// The database has a row at `position` that is not in memory.
  void read_again_from(storage::Lane which, std::int64_t position);
  /// Gives up what is buffered, to read it again later.
  void unread();
  /// The same for one lane. This also voids a read under way.
  void unread(storage::Lane which);
  /// Forgets all that is known about the queue.
  void start_over();
  /// Notes that the queue is empty.
  void clear();

 private:
  Lane& at(storage::Lane lane) { return lanes_.at(static_cast<std::size_t>(lane)); }

  std::array<Lane, 3> lanes_;
  std::int64_t& total_bytes_;
};

inline constexpr std::array all_lanes{storage::Lane::due_retries, storage::Lane::new_messages,
                                      storage::Lane::replays};

}  // namespace depesche::dispatcher
