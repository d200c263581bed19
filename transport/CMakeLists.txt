depesche_module(transport depesche_core PkgConfig::libcurl PkgConfig::libidn2 OpenSSL::SSL nlohmann_json::nlohmann_json)
