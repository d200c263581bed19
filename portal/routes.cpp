#include "portal/routes.h"

#include "portal/pages.h"

namespace depesche::portal {

const std::vector<Route>& routes() {
  constexpr PortalRole viewer = PortalRole::viewer;
  constexpr PortalRole owner = PortalRole::owner;
  constexpr bool slow = true;
  static const std::vector<Route> all{
      {"GET", "/portal/{tenant}/messages", list_messages, viewer},
      {"GET", "/portal/{tenant}/messages/{message}", show_message, viewer},
      {"GET", "/portal/{tenant}/dead-letters", list_dead_letters, viewer},
      {"POST", "/portal/{tenant}/sign-out", sign_out, viewer},
      {"POST", "/portal/{tenant}/messages/{message}/replay", replay_message},
      {"GET", "/portal/{tenant}/replay", confirm_replay, owner, slow},
      {"POST", "/portal/{tenant}/replay", replay, owner, slow},
      {"GET", "/portal/{tenant}/targets", list_targets},
      {"GET", "/portal/{tenant}/targets/new", new_target_form},
      {"POST", "/portal/{tenant}/targets/new", add_target},
      {"GET", "/portal/{tenant}/targets/{target}", show_target},
      {"GET", "/portal/{tenant}/targets/{target}/edit", edit_target_form},
      {"POST", "/portal/{tenant}/targets/{target}/edit", update_target},
      {"POST", "/portal/{tenant}/targets/{target}/test", test_target, owner, slow},
      {"POST", "/portal/{tenant}/targets/{target}/pause", pause_target},
      {"POST", "/portal/{tenant}/targets/{target}/resume", resume_target, owner, slow},
      {"GET", "/portal/{tenant}/targets/{target}/replay", confirm_replay, owner, slow},
      {"POST", "/portal/{tenant}/targets/{target}/replay", replay, owner, slow},
      {"POST", "/portal/{tenant}/targets/{target}/secret", show_secret},
      {"GET", "/portal/{tenant}/targets/{target}/secret/renew", confirm_renewal},
      {"POST", "/portal/{tenant}/targets/{target}/secret/renew", renew_secret},
      {"GET", "/portal/{tenant}/targets/{target}/secret/replace", confirm_replacement},
      {"POST", "/portal/{tenant}/targets/{target}/secret/replace", replace_secret},
      {"GET", "/portal/{tenant}/targets/{target}/remove", confirm_removal},
      {"POST", "/portal/{tenant}/targets/{target}/remove", remove_target},
  };
  return all;
}

}  // namespace depesche::portal
