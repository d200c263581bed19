depesche_module(core fmt::fmt OpenSSL::Crypto date::date)
