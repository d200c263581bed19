// Puts the library's states, answers and errors into a customer's words.
#pragma once

#include <string>

#include "depesche/admin.h"
#include "depesche/error.h"
#include "portal/texts.h"

namespace depesche::portal {

/// `state_label` and `tone`; and unless all is well, `why` and `consequence`.
Json describe_state(const Texts& texts, const Target& target);

/// `label` and `tone`.
Json describe_state(const Texts& texts, DeliveryState state);

/// `answer`, `hint`, `tone`, `started` and `duration`, but not the response.
Json describe_attempt(const Texts& texts, const Attempt& attempt);

/// `advice`, and the library's `cause` or nothing.
Json describe_refusal(const Texts& texts, const Error& error);

}  // namespace depesche::portal
