depesche_module(core fmt::fmt OpenSSL::Crypto nlohmann_json::nlohmann_json date::date)
