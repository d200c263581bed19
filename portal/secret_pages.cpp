#include "portal/pages.h"

namespace depesche::portal {
namespace {

struct SecretChange {
  const char* text;
  const char* done_text;
  bool dangerous;
  TargetSecret (Admin::*run)(const std::string&, const std::optional<std::string>&);
};

constexpr SecretChange renewal{"renew_secret", "secret_renewed", false, &Admin::renew_secret};
constexpr SecretChange replacement{"replace_secret", "secret_replaced", true, &Admin::replace_secret};

Json secret_change_view(const Visit& visit, const SecretChange& change, const Target& target) {
  return {{"title", visit.texts.say(change.text)},
          {"subject", target.url},
          {"explanation", visit.texts.say(std::string(change.text) + "_help")},
          {"submit", visit.texts.say(change.text)},
          {"dangerous", change.dangerous},
          {"takes_secret", true},
          {"back", visit.target_path(target.id)}};
}

http::Response change_secret(const Visit& visit, const SecretChange& change) {
  const Target target = visit.target();
  try {
    return secret_page(visit, change.done_text, target,
                       (visit.admin.*change.run)(target.id, visit.field("secret")));
  } catch (const Error& error) {
    return visit.refused("confirm", secret_change_view(visit, change, target), error);
  }
}

}  // namespace

http::Response secret_page(const Visit& visit, const std::string& title, const Target& target,
                           const TargetSecret& secret) {
  const Texts& texts = visit.texts;
  return visit.page(
      "secret",
      {{"title", texts.say(title)},
       {"subject", target.url},
       {"label", texts.say(secret.is_public_key ? "public_key" : "secret")},
       {"secret", secret.value},
       {"explanation", texts.say("secret_help")},
       {"shown_once", !target.secret_visible},
       {"overlap",
        secret.overlap_ends_at ? texts.say("secret_overlap", {texts.time(*secret.overlap_ends_at)}) : ""},
       {"back", visit.target_path(target.id)}});
}

http::Response show_secret(const Visit& visit) {
  const Target target = visit.target();
  return secret_page(visit, "secret", target, visit.admin.show_secret(target.id));
}

http::Response confirm_renewal(const Visit& visit) {
  return visit.page("confirm", secret_change_view(visit, renewal, visit.target()));
}

http::Response renew_secret(const Visit& visit) { return change_secret(visit, renewal); }

http::Response confirm_replacement(const Visit& visit) {
  return visit.page("confirm", secret_change_view(visit, replacement, visit.target()));
}

http::Response replace_secret(const Visit& visit) { return change_secret(visit, replacement); }

}  // namespace depesche::portal
