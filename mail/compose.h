#pragma once

#include "storage/digests.h"
#include "storage/outbox.h"
#include "transport/smtp_message.h"

namespace depesche::mail {

/// A digest with more discards than this lists them in an attachment instead.
constexpr std::size_t longest_inline_list = 20;

/// Tells the owner that a target is disabled, why, and how to resume.
Mail disabling_notice(const storage::QueuedMail& queued, const storage::Disabling& disabling);

/// Tells the owner the id and event type of each discarded message.
Mail digest_mail(const storage::QueuedMail& queued, const storage::Digest& digest);

}  // namespace depesche::mail
