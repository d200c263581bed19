# PostgreSQL, the API and portal, two workers and a mail catcher. No secret is built in: put
# POSTGRES_PASSWORD and DEPESCHE_SECRET_KEY into .env first, as docs/installing.md shows.
name: depesche

x-settings: &settings
  DEPESCHE_DATABASE_URL: postgresql://depesche@postgres:5432/depesche
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  DEPESCHE_SECRET_KEY: ${DEPESCHE_SECRET_KEY:?set it in .env, from `openssl rand -base64 32`}
  DEPESCHE_SMTP_URL: smtp://mail:1025
  DEPESCHE_MAIL_FROM: webhooks@example.org
  DEPESCHE_CA_FILE: /var/lib/depesche/mail.pem

x-depesche: &depesche
  build: .
  environment: *settings
  volumes: ['certificates:/var/lib/depesche']
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-long-running: &long-running
  <<: *depesche
  restart: unless-stopped
  stop_grace_period: 90s
  depends_on:
    migrate: { condition: service_completed_successfully }
    mail-certificate: { condition: service_completed_successfully }

x-often: &often
  interval: 5s
  timeout: 3s
  retries: 12

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: depesche
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ['database:/var/lib/postgresql/data']
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, depesche]

  migrate:
    <<: *depesche
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }

  serve:
    <<: *long-running
    command: [serve, --no-worker, --listen, '0.0.0.0:8080']
    ports: ['127.0.0.1:8080:8080']
    healthcheck:
      <<: *often
      test: [CMD, curl, --fail, --silent, 'http://127.0.0.1:8080/healthz']

  worker:
    <<: *long-running
    command: [worker, --metrics-listen, '0.0.0.0:9464']
    deploy:
      replicas: 2
    healthcheck:
      <<: *often
      test: [CMD, curl, --fail, --silent, 'http://127.0.0.1:9464/healthz']

  # Depesche sends mail only over TLS, so the catcher gets a certificate that the workers trust.
  mail-certificate:
    <<: *depesche
    entrypoint:
      - sh
      - -c
      - >-
        cd /var/lib/depesche && { test -s mail.pem ||
        openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -keyout mail.key -out mail.pem
        -subj /CN=mail-catcher -addext subjectAltName=DNS:mail -addext basicConstraints=critical,CA:FALSE; }

  mail:
    image: axllent/mailpit:v1.29
    restart: unless-stopped
    environment:
      MP_SMTP_TLS_CERT: /certificates/mail.pem
      MP_SMTP_TLS_KEY: /certificates/mail.key
    volumes: ['certificates:/certificates:ro']
    ports: ['127.0.0.1:8025:8025']
    depends_on:
      mail-certificate: { condition: service_completed_successfully }
    healthcheck:
      <<: *often
      test: [CMD, /mailpit, readyz]

volumes:
  database:
  certificates:
