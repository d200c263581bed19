// Depesche delivers webhooks from PostgreSQL. This header is the whole library.
//
// A *tenant* is one of your customers. It has *targets*, the URLs that receive its webhooks.
// Publishing a *message* makes one *delivery* per subscribed target, and a delivery makes
// *attempts* until the receiver answers 2xx or the target's *policy* gives up.
//
// There are three parts. They share nothing but the database, so each can run in any process.
//
// 1. Admin (admin.h) sets things up, and looks after them later:
//
//      depesche::Options options;
//      options.database_url = "postgresql://localhost/shop";
//      options.secret_key = secret_key;  // from `depesche keygen`
//
//      depesche::Admin admin(options);
//      admin.migrate();
//      admin.create_tenant({.id = "acme", .owner_email = "owner@acme.example"});
//      auto added = admin.add_target({.tenant = "acme", .url = "https://acme.example/hooks"});
//      // The receiver verifies requests with added.secret.value.
//
//    API keys and links to the customer portal are in access.h.
//
// 2. publish() (publish.h) joins your own transaction, of libpqxx or on a PGconn. A commit means
//    at least one delivery to each subscribed target; a rollback means none.
//
//      pqxx::work transaction(connection);
//      transaction.exec("INSERT INTO tenders ...");
//      depesche::publish(transaction,
//                        {.tenant = "acme", .type = "tender.published", .body = R"({"id": 1})"});
//      transaction.commit();
//
// 3. Worker (worker.h) signs, sends and retries. Run any number, in your backend or as
//    `depesche worker`; they share the targets between them.
//
//      depesche::Worker worker(options);
//      std::jthread thread([&] { worker.run(); });
//      ...
//      worker.stop();  // run() finishes what is in flight and returns
//
// Failures are thrown as depesche::Error (error.h), whose code says what kind it is. The library
// installs no signal handler, never exits the process, and logs only through Options::log.
#pragma once

#include "depesche/access.h"
#include "depesche/admin.h"
#include "depesche/error.h"
#include "depesche/options.h"
#include "depesche/publish.h"
#include "depesche/worker.h"
