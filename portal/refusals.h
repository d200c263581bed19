#pragma once

#include "depesche/error.h"
#include "portal/texts.h"

namespace depesche::portal {

/// Says in the customer's language why the library refused a form: `advice`, and as `entered` the
/// value at fault if the library names one.
Json describe_refusal(const Texts& texts, const Error& error);

}  // namespace depesche::portal
