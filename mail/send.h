#pragma once

#include <stop_token>

#include "storage/connection.h"
#include "transport/smtp.h"

namespace depesche::mail {

/// Makes one pass over the outbox, until nothing is due or the server takes no mail. Any number of
/// workers may do so at once. A mail goes out twice only if its worker fails just as the server takes it.
void send_due_mail(storage::Connection& connection, const SmtpClient& smtp, const LogCallback& sink,
                   const std::stop_token& stop = {});

}  // namespace depesche::mail
