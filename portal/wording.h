// Puts the library's states and answers into a customer's words.
#pragma once

#include "depesche/admin.h"
#include "portal/texts.h"

namespace depesche::portal {

/// `state_label` and `tone`; and unless all is well, `why` and `consequence`.
Json describe_state(const Texts& texts, const Target& target);

/// `label` and `tone`.
Json describe_state(const Texts& texts, DeliveryState state);

/// `answer`, `hint`, `tone`, `started` and `duration`, but not the response.
Json describe_attempt(const Texts& texts, const Attempt& attempt);

}  // namespace depesche::portal
