depesche_module(api depesche_service depesche_http nlohmann_json::nlohmann_json)
depesche_embed(depesche_api api_files openapi.json)
# One translation unit, so that the JSON library is compiled once and not for each file.
set_target_properties(depesche_api PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
