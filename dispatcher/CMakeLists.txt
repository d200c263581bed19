find_package(prometheus-cpp REQUIRED)
depesche_module(dispatcher depesche_storage depesche_transport depesche_mail prometheus-cpp::core Threads::Threads)
