# docs/deployment.md has the steps. Settings go in a file named .env beside this one.
x-ragsite: &ragsite
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://ragsite@database/ragsite
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD=<a long random word> in .env}
  volumes:
    - data:/data
    - cache:/cache
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    shm_size: 1gb # Parallel queries need more than Docker's 64 MB.
    environment:
      POSTGRES_USER: ragsite
      POSTGRES_PASSWORD: *password
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ragsite]
      interval: 3s
      retries: 40

  web:
    <<: *ragsite
    command: [serve, --no-worker, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      start_period: 15m # The first start downloads the models.

  worker:
    <<: *ragsite
    command: [worker]
    healthcheck:
      test: [CMD, ragsite, worker, --check]
      interval: 60s
      start_period: 15m

  # Started by `--profile ollama`. Ragsite reaches it at http://ollama:11434/v1.
  ollama:
    image: ollama/ollama
    profiles: [ollama]
    restart: unless-stopped
    environment:
      OLLAMA_CONTEXT_LENGTH: 8192
    volumes:
      - ollama:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]

volumes:
  database:
  data:
  cache:
  ollama:
