depesche_module(storage depesche_core depesche_scheduler PkgConfig::libpq nlohmann_json::nlohmann_json)
depesche_embed(depesche_storage migration_files ${PROJECT_SOURCE_DIR}/migrations/*.sql)
