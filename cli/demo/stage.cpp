#include "cli/demo/stage.h"

#include <fstream>

#include "cli/stop_signal.h"
#include "core/text.h"

namespace depesche::cli {

Stage::Stage(std::FILE* screen) : screen_(screen) {
  admin_.set_actor("demo");
  admin_.migrate();
  admin_.set_setting("mail", "off");
  tell(fmt::format("A private PostgreSQL runs in {}, until the demo ends.", postgres_.folder().string()),
       Style::faint);
}

Options Stage::make_options() const {
  Options options;
  options.database_url = postgres_.url();
  options.secret_key = Admin::generate_key();
  options.allow_network = "127.0.0.1/32";
  options.ca_file = postgres_.folder() / "receiver.pem";
  options.log = [](LogLevel level, std::string_view text) {
    if (level == LogLevel::error) note(text);
  };
  std::ofstream(options.ca_file) << certificate_.certificate_pem;
  return options;
}

std::unique_ptr<http::Server> Stage::start_receiver(
    std::function<http::Response(const http::Request&)> answer) const {
  // More threads than a target has requests in flight, so that the limit one sees is the worker's.
  return std::make_unique<http::Server>(http::ServerOptions{.certificate_pem = certificate_.certificate_pem,
                                                            .private_key_pem = certificate_.private_key_pem,
                                                            .handler_threads = 32},
                                        http::Handlers{.handle = std::move(answer)});
}

void Stage::heading(std::string_view text) const {
  write_raw(fmt::format("\n{}\n", styled(text, Style::strong, screen_)), screen_);
}

void Stage::tell(std::string_view text, Style style) const {
  write_raw(fmt::format("   {}\n", styled(printable(text), style, screen_)), screen_);
}

void linger(std::chrono::milliseconds time) {
  if (wait_for_stop(time)) throw Interrupted();
}

}  // namespace depesche::cli
