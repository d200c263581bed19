#include "storage/publishing.h"

#include <istream>

#include "core/fail.h"
#include "core/text.h"
#include "depesche/admin.h"
#include "service/session.h"

namespace depesche {
namespace {

constexpr std::size_t lines_per_batch = 2000;
constexpr std::size_t bytes_per_batch = 2 << 20;

/// Reads JSON Lines a batch at a time, as editors save them.
class LineBatches {
 public:
  explicit LineBatches(std::istream& input) : input_(input) {}

  /// Replaces the batch with the next one, which is empty at the end of the input.
  void advance() {
    bodies_.clear();
    line_numbers_.clear();
    for (std::size_t bytes = 0; bodies_.size() < lines_per_batch && bytes < bytes_per_batch;) {
      const auto line = next_line();
      if (!line) return;
      if (trim(*line).empty()) continue;
      bodies_.emplace_back(*line);
      line_numbers_.push_back(lines_read_);
      bytes += line->size();
    }
  }

  [[nodiscard]] const std::vector<std::string>& bodies() const { return bodies_; }

  /// Throws for the batch's first line that is no acceptable body, if it has one.
  void blame_line(storage::Connection& db) const {
    for (std::size_t i = 0; i < bodies_.size(); ++i) {
      try {
        storage::check_body(db, bodies_[i]);
      } catch (const Error& error) {
        fail(error.code(), "line {}: {}", line_numbers_[i], error.what());
      }
    }
  }

 private:
  std::optional<std::string_view> next_line() {
    input_.getline(buffer_.data(), std::ssize(buffer_));
    if (input_.bad()) fail(ErrorCode::invalid, "could not read line {}", lines_read_ + 1);
    if (input_.gcount() == 0) return std::nullopt;
    ++lines_read_;
    if (input_.fail()) {
      fail(ErrorCode::too_large, "line {}: body is larger than the limit of 1 MiB", lines_read_);
    }
    std::string_view line(buffer_.data(), input_.gcount() - (input_.eof() ? 0 : 1));
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

  std::istream& input_;
  /// The largest body, with room for a byte-order mark and the line's end.
  std::string buffer_ = std::string((1 << 20) + 8, '\0');
  std::int64_t lines_read_ = 0;
  std::vector<std::string> bodies_;
  std::vector<std::int64_t> line_numbers_;
};

void publish_batch(storage::Connection& db, const NewMessage& common, const std::vector<std::string>& bodies,
                   std::int64_t published_before) {
  if (!common.idempotency_key || bodies.empty()) {
    storage::publish_bodies(db, common, bodies);
    return;
  }
  std::vector<NewMessage> messages;
  for (const auto& body : bodies) {
    auto& message = messages.emplace_back(common);
    message.body = body;
    message.idempotency_key =
        fmt::format("{}:{}", *common.idempotency_key, published_before + std::ssize(messages));
  }
  storage::publish_messages(db, messages);
}

}  // namespace

std::string Admin::publish(const NewMessage& message) { return publish(std::vector{message}).front(); }

std::vector<std::string> Admin::publish(const std::vector<NewMessage>& messages) {
  session_->require_operator("publish");
  return storage::publish_messages(session().db(), messages);
}

std::int64_t Admin::publish_lines(const NewMessage& common, std::istream& lines) {
  session_->require_operator("publish");
  auto& db = session().db();
  LineBatches batches(lines);
  try {
    storage::Transaction transaction(db, std::chrono::seconds(0));  // the source may be a slow pipe
    std::int64_t published = 0;
    // The first batch is empty, which checks the tenant, the type and the environment.
    do {
      publish_batch(db, common, batches.bodies(), published);
      published += std::ssize(batches.bodies());
      batches.advance();
    } while (!batches.bodies().empty());
    transaction.commit();
    return published;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::invalid || error.code() == ErrorCode::too_large) batches.blame_line(db);
    throw;
  }
}

}  // namespace depesche
