// One function per route of the portal; routes.cpp says who may call which.
#pragma once

#include "portal/visit.h"

namespace depesche::portal {

http::Response sign_out(const Visit& visit);

http::Response list_targets(const Visit& visit);
http::Response show_target(const Visit& visit);
http::Response test_target(const Visit& visit);
http::Response pause_target(const Visit& visit);
http::Response resume_target(const Visit& visit);
http::Response confirm_removal(const Visit& visit);
http::Response remove_target(const Visit& visit);

http::Response new_target_form(const Visit& visit);
http::Response add_target(const Visit& visit);
http::Response edit_target_form(const Visit& visit);
http::Response update_target(const Visit& visit);

http::Response show_secret(const Visit& visit);
http::Response confirm_renewal(const Visit& visit);
http::Response renew_secret(const Visit& visit);
http::Response confirm_replacement(const Visit& visit);
http::Response replace_secret(const Visit& visit);
http::Response secret_page(const Visit& visit, const std::string& title, const Target& target,
                           const TargetSecret& secret);

http::Response confirm_replay(const Visit& visit);
http::Response replay(const Visit& visit);
http::Response replay_message(const Visit& visit);

http::Response list_messages(const Visit& visit);
http::Response list_dead_letters(const Visit& visit);
http::Response show_message(const Visit& visit);

}  // namespace depesche::portal
