find_package(Boost 1.81 REQUIRED CONFIG)
depesche_module(http depesche_core Boost::headers OpenSSL::SSL PkgConfig::libcurl Threads::Threads)
