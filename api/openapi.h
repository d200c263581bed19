#pragma once

#include "api/routes.h"

namespace depesche::api {

/// openapi.json, with a path for every route.
const Json& openapi_document();

/// The schema of the route's JSON body; null if the body holds messages to publish.
const Json* request_schema(const Route& route);

}  // namespace depesche::api
