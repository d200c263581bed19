#include "mail/wording.h"

namespace depesche::mail {
namespace {

// A line break separates paragraphs. An empty paragraph is left out.
constexpr Wording english{
    .greeting = "Hello,",
    .open_settings = "Open webhook settings",
    .footer =
        "You get this mail from {{product}} because you are the owner of {{tenant}}."
        "{{#support}} If you have questions, write to {{support}}.{{/support}}",
    .days = {"one day", "{} days"},
    .hours = {"one hour", "{} hours"},
    .minutes = {"one minute", "{} minutes"},
    .seconds = {"one second", "{} seconds"},
    .time_format = "%F at %R UTC",

    .disabled_subject = "{{product}}: your webhook target at {{host}} has been disabled",
    .disabled_opening =
        "We stopped sending webhooks for {{tenant}} to your target at {{host}} ({{target}}) on {{time}}.\n"
        "{{#gone}}It answered 410 Gone, which tells us that it wants no more requests.{{/gone}}"
        "{{^gone}}Every request to it has been failing for {{failing_for}}."
        "{{#last_failure}} The last failure was: {{last_failure}}{{/last_failure}}{{/gone}}",
    .disabled_closing =
        "We keep the messages it has missed, and all new ones, for {{retention}} each.\n"
        "Once the receiver works again, open your webhook settings and choose “Resume delivery”. You can "
        "have the missed messages sent again at the same time.",

    .digest_subject =
        "{{product}}: {{count}} webhook {{#one}}message{{/one}}{{^one}}messages{{/one}} could not be "
        "delivered",
    .digest_opening =
        "We could not deliver {{#one}}one webhook message{{/one}}{{^one}}{{count}} webhook messages{{/one}} "
        "for {{tenant}}, and have discarded {{#one}}it{{/one}}{{^one}}them{{/one}}.\n"
        "{{#attached}}The attached file lists the id and event type of each.{{/attached}}\n"
        "{{#more}}The next digest will go on with the remaining {{more}}.{{/more}}",
    .digest_closing =
        "We keep a discarded message for {{retention}}. During that time you can look at its attempts in "
        "your webhook settings, and have it sent again.",
    .digest_filename = "discarded-messages.csv",
};

constexpr Wording german{
    .greeting = "Guten Tag,",
    .open_settings = "Webhook-Einstellungen öffnen",
    .footer =
        "Sie erhalten diese E-Mail von {{product}}, weil Sie das Konto von {{tenant}} verwalten."
        "{{#support}} Bei Fragen erreichen Sie uns unter {{support}}.{{/support}}",
    .days = {"einen Tag", "{} Tage"},
    .hours = {"eine Stunde", "{} Stunden"},
    .minutes = {"eine Minute", "{} Minuten"},
    .seconds = {"eine Sekunde", "{} Sekunden"},
    .time_format = "%d.%m.%Y um %R Uhr (UTC)",

    .disabled_subject = "{{product}}: Ihr Webhook-Ziel bei {{host}} wurde deaktiviert",
    .disabled_opening =
        "wir haben die Zustellung von Webhooks für {{tenant}} an Ihr Ziel bei {{host}} ({{target}}) am "
        "{{time}} eingestellt.\n"
        "{{#gone}}Das Ziel hat mit 410 Gone geantwortet und damit gemeldet, dass es keine Anfragen mehr "
        "möchte.{{/gone}}"
        "{{^gone}}Alle Zustellversuche sind {{failing_for}} lang fehlgeschlagen."
        "{{#last_failure}} Der letzte Fehler war: {{last_failure}}{{/last_failure}}{{/gone}}",
    .disabled_closing =
        "Die verpassten und alle neuen Nachrichten bewahren wir jeweils {{retention}} lang auf.\n"
        "Sobald Ihr Empfänger wieder bereit ist, wählen Sie in den Webhook-Einstellungen „Zustellung wieder "
        "aufnehmen“. Dabei können Sie die verpassten Nachrichten erneut senden lassen.",

    .digest_subject =
        "{{product}}: {{count}} {{#one}}Webhook-Nachricht konnte{{/one}}{{^one}}Webhook-Nachrichten "
        "konnten{{/one}} nicht zugestellt werden",
    .digest_opening =
        "wir konnten {{#one}}eine Webhook-Nachricht{{/one}}{{^one}}{{count}} Webhook-Nachrichten{{/one}} für "
        "{{tenant}} nicht zustellen und haben sie verworfen.\n"
        "{{#attached}}Im Anhang finden Sie zu jeder Nachricht die ID und den Ereignistyp.{{/attached}}\n"
        "{{#more}}Die Liste wird in der nächsten Zusammenfassung fortgesetzt (noch offen: "
        "{{more}}).{{/more}}",
    .digest_closing =
        "Eine verworfene Nachricht bewahren wir {{retention}} lang auf. So lange können Sie in den "
        "Webhook-Einstellungen unter „Nachbearbeitung“ ihre Zustellversuche ansehen und sie erneut senden "
        "lassen.",
    .digest_filename = "verworfene-nachrichten.csv",
};

}  // namespace

const Wording& wording_for(std::string_view language) { return language == "de" ? german : english; }

}  // namespace depesche::mail
