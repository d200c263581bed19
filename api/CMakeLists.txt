depesche_module(api depesche_service depesche_http nlohmann_json::nlohmann_json)
depesche_embed(depesche_api api_files openapi.json)
