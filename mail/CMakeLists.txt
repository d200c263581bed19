depesche_module(mail depesche_storage depesche_transport)
depesche_embed(depesche_mail mail_templates ${CMAKE_CURRENT_SOURCE_DIR}/templates/*)
